"""`reproduce hints` and `reproduce text`."""

from cyclopts import App

from hintfolio.cli.options import Files, Machines, Reading, given
from hintfolio.cli.output import Output, progress_bar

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
