"""Who plays whom, cut into units of work."""
