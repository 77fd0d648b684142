"""The algorithms, each behind one protocol."""
