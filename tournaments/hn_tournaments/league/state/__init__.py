"""What a league keeps: its settings, and the database that owns all else about it."""
