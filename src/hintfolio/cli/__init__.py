"""Arguments in, text out. Nothing slow is imported until a command runs."""

import atexit
import gc
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from hintfolio import __version__
from hintfolio.cli import reproduce, saved, search, study
from hintfolio.cli.check import check
from hintfolio.cli.demo import demo
from hintfolio.cli.evaluate import evaluate
from hintfolio.cli.output import complain
from hintfolio.errors import HintfolioError, InputError

app = App(
    name="hintfolio",
    help="Learn trading signals from small, noisy data, and find out whether they are real.",
    version=__version__,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
_STUDIES = (study.run, study.compare, evaluate, search.search, search.trials)
for command in (demo, check, *_STUDIES, saved.signal, saved.audit, reproduce.app):
    app.command(command)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. The exit status is 0 when done, 2 for bad input, 3 for stale data, and 1 otherwise."""
    if arguments is None:
        # Imports make many objects and free none, so collecting often, or on the way out, only costs time.
        gc.set_threshold(500_000)
        atexit.register(gc.freeze)
    try:
        return (
            app(sys.argv[1:] if arguments is None else arguments, exit_on_error=False, print_error=False) or 0
        )
    except (InputError, CycloptsError) as error:
        complain(str(error))
        return 2
    except (HintfolioError, OSError) as error:
        complain(str(error))
        return 1
    except MemoryError:
        complain("The memory ran out. Reduce the committee, the symbols or the inputs.")
        return 1
