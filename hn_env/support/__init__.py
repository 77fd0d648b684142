"""Plumbing that every package shares: files, format versions, imports and text."""
