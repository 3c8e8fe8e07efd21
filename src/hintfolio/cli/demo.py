"""`demo`."""

from hintfolio.cli.options import Machines, given
from hintfolio.cli.output import Json, Output, progress_bar


def demo(
    *,
    json: Json = False,
    machines: Machines = Machines(),
) -> None:
    """See it work, with no file and no network: on a simulated market, real rates and a simulated board."""
    from hintfolio.papers.demo import run_demo

    with progress_bar() as progress:
        result = run_demo(progress=progress, **given(machines))
    Output(json=json).deliver(result)
