"""A match in real time, with people in some seats. It knows nothing of how they are reached."""
