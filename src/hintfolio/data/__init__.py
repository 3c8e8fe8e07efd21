"""Markets, their posts and calendars, and the checks on them."""
