"""Matches, decisions and stored blocks, as columns."""
