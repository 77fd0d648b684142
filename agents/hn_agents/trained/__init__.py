"""Trained policies, their file, and the ones that come with the package."""
