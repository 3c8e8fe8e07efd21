"""The exceptions. Each message names the cause and the remedy."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import islice


class HintfolioError(Exception):
    """The parent of every error that hintfolio raises on purpose."""


class InputError(HintfolioError, ValueError):
    """A file, setting or argument cannot be used as it is. The command exits with status 2."""


class LookAheadError(InputError):
    """A user's function let the future change the past."""


class ClusterError(HintfolioError):
    """The cluster cannot be reached, or cannot give the same result as a local run."""


@contextmanager
def blamed_on(culprit: str) -> Iterator[None]:
    """Turn a failure of the user's own code into an `InputError` that names it."""
    try:
        yield
    except (HintfolioError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"{culprit} failed with {type(error).__name__}: {error}") from error


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Collection[str], most: int = 8) -> str:
    """The first few names, and how many more there are."""
    return ", ".join(islice(names, most)) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def unknown(kind: str, name: str, known: Iterable[str], *, where: str = "") -> InputError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    by_folded = {choice.casefold(): choice for choice in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    guess = f' Did you mean "{by_folded[nearest[0]]}"?' if nearest else ""
    choices = listed(sorted(by_folded.values()), 12) or "none"
    place = f"{where}: " if where else ""
    return InputError(f'{place}there is no {kind} "{name}".{guess} The choices are: {choices}.')
