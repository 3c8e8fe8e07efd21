"""Causal inputs: each bar's row uses nothing later than its close."""
