"""Making a user's text safe to show."""


def printable(text: str, *, lines: bool = False) -> str:
    """`text` with control and direction characters spelt out, as in `\\x1b`."""
    kept = "\n\t" if lines else ""
    return "".join(c if c.isprintable() or c in kept else ascii(c)[1:-1] for c in text)
