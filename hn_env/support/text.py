"""Making a user's text, and amounts of money, fit to show."""

from collections import Counter
from collections.abc import Sequence

# They can't be seen, but Persian, Indian scripts and emoji are spelt with them.
JOINERS = "\u200c\u200d"
# Those that French and Japanese are typed with.
_SPACES = "\u00a0\u202f\u3000"


def printable(text: str, *, lines: bool = False) -> str:
    """`text` with control and direction characters spelt out, as in `\\x1b`."""
    kept = JOINERS + _SPACES + "\n\t" * lines
    return "".join(c if c.isprintable() or c in kept else ascii(c)[1:-1] for c in text)


def tokens(chips: int, unit: int) -> str:
    """An amount in tokens of `unit` chips, exact if four decimals will do, or else to a chip."""
    decimals = next((n for n in range(5) if 10**n % unit == 0), len(str(unit - 1)))
    return f"{chips / unit:,.{decimals}f}" if unit > 1 else f"{chips:,}"


def told_apart(names: Sequence[str]) -> list[str]:
    """The names, numbered where they repeat."""
    total, so_far = Counter(names), Counter[str]()
    numbered = []
    for name in names:
        so_far[name] += 1
        numbered.append(f"{name}#{so_far[name]}" if total[name] > 1 else name)
    return numbered
