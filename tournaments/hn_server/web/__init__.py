"""The web process: routes, sessions and pages."""
