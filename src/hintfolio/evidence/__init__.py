"""Statistics on return series."""
