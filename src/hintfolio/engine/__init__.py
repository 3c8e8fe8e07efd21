"""A question becomes typed arms, and those become findings."""
