"""The bundled sample of real exchange rates."""

from importlib.resources import files

import pandas as pd


def ecb_rates() -> pd.DataFrame:
    """The euro price of four currencies, daily from 2015 to 2024, with a column for each.

    Source: the European Central Bank's euro reference rates, inverted.
    """
    with files("hintfolio.datasets").joinpath("ecb_rates.csv").open(encoding="utf-8") as file:
        return 1 / pd.read_csv(file, index_col="time", parse_dates=True, comment="#")
