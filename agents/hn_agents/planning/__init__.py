"""The built-in that thinks ahead. It uses only the public names of `hn_env`."""
