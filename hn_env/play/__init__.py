"""The one loop that puts bots' decisions to tables."""
