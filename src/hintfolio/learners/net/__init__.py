"""Committees of small tanh networks."""
