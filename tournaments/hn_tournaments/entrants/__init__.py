"""From what a user names to a private copy of each entrant."""
