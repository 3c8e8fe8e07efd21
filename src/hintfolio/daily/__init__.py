"""Tomorrow's signal: which bars are fresh, what to hold, and the log."""
