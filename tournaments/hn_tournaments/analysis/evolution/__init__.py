"""`hn evolve`: which strategy survives in a population."""
