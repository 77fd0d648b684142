"""Questions beyond a leaderboard: what to change, what survives, and the data behind it."""
