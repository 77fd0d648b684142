"""Who takes part: people and teams, their tokens, and the rosters that list them."""
