"""`demo`."""

from typing import Annotated

from cyclopts import Parameter

from hintfolio.cli.options import Machines, given
from hintfolio.cli.output import Output, progress_bar


def demo(
    *,
    json: Annotated[bool, Parameter(help="Print one JSON object, and nothing else.")] = False,
    machines: Machines = Machines(),
) -> None:
    """See it work, with no file and no network: on a simulated market, real rates and a simulated board."""
    from hintfolio.demo import run_demo

    with progress_bar() as progress:
        result = run_demo(progress=progress, **given(machines))
    Output(json=json).deliver(result)
