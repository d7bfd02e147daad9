"""The local server behind `open` and `review`."""
