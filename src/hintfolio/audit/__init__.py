"""Look-ahead: changing the future, and what is too good to be true."""
