"""From played blocks to figures with intervals."""
