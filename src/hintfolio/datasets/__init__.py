"""The bundled sample and the simulators."""

from hintfolio.datasets.board import simulate_board
from hintfolio.datasets.ecb import ecb_rates
from hintfolio.datasets.market import simulate_market

__all__ = ["ecb_rates", "simulate_board", "simulate_market"]
