"""A league over HTTP. It holds no rule of a league, and calls `hn_tournaments.league`."""
