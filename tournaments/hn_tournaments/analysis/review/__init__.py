"""`hn review`: the few changes that would gain a bot the most."""
