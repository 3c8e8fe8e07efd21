"""The study, its result, and what is done with them day by day."""
