"""`reproduce hints` and `reproduce text`."""

from cyclopts import App

from hintfolio.cli.options import Files, Machines, Posts, Reading, given
from hintfolio.cli.output import Output, progress_bar
from hintfolio.errors import InputError

app = App(name="reproduce", help="Run a paper's protocol on your files.")


@app.command
def hints(
    files: Files,
    /,
    *,
    start: str = "1988-04-01",
    end: str = "1990-11-30",
    seed: int = 0,
    reading: Reading = Reading(),
    machines: Machines = Machines(),
    output: Output = Output(),
) -> None:
    """The symmetry hint on exchange rates (Abu-Mostafa, 1995).

    Parameters
    ----------
    start
        The first date of the period in which the test windows slide.
    end
        Its last date.
    seed
        The seed of every random stream.
    """
    from hintfolio.cli.loading import prices_from
    from hintfolio.papers.hints import reproduce_hints

    output.check()
    prices = prices_from(files, reading)
    with progress_bar() as progress:
        result = reproduce_hints(
            prices, start=start, end=end, seed=seed, progress=progress, **given(machines)
        )
    output.deliver(result)


@app.command
def text(
    files: Files,
    /,
    *,
    start: str | None = None,
    days: int = 252,
    seed: int = 0,
    accept: list[str] | None = None,
    posts: Posts = Posts(),
    reading: Reading = Reading(),
    machines: Machines = Machines(),
    output: Output = Output(),
) -> None:
    """Message-board text and evolved volume rules (Thomas & Sycara, 2000).

    The paper's stocks traded in New York, so the calendar is XNYS unless you give another.

    Parameters
    ----------
    start
        The first date of posts to use.
    days
        How many trading days of posts to use.
    seed
        The seed of every random stream.
    accept
        A finding of the data checks that you vouch for, such as split or split:AAPL.
    """
    from hintfolio.cli.loading import posts_from, prices_from
    from hintfolio.papers.text import reproduce_text

    output.check()
    board = posts_from(posts, reading)
    if board is None:
        raise InputError("reproduce text needs posts. Pass --posts FILE.")
    prices, calendar = prices_from(files, reading), posts.calendar or "XNYS"
    options = {"seed": seed, "accept": accept or (), **given(machines)}
    with progress_bar() as progress:
        result = reproduce_text(
            prices, board, calendar=calendar, start=start, days=days, progress=progress, **options
        )
    output.deliver(result)
