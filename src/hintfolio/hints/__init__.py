"""Beliefs, taught through virtual examples."""
