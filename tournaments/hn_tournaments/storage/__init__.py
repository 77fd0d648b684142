"""A run's results on disk, and reading them back."""
