"""One match in the terminal, for `hn play` and `hn replay`."""
