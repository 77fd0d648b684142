"""What counts for nothing: trials, figures against each rival, and matches to watch."""
