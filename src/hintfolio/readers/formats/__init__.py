"""Bytes to cells, with a module for each format."""
