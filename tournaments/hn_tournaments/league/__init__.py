"""A standing competition, and all of its rules."""
