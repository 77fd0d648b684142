"""Who takes part: participants, their tokens, and the rosters that list them."""
