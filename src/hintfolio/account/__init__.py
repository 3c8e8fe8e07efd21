"""From scores to positions to money."""
