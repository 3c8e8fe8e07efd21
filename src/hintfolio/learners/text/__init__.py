"""The text classifier of Thomas & Sycara (2000)."""
