"""The bundled sample and the simulators."""

from hintfolio.datasets.ecb import ecb_rates
from hintfolio.datasets.market import simulate_market

__all__ = ["ecb_rates", "simulate_market"]
