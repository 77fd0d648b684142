"""Playing in a browser. It needs no web framework, so `hn play --web` needs no extra."""

MOST_TABLES = 40
