"""The built-ins that follow a formula."""
