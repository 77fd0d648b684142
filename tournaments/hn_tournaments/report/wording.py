"""The sentences and number formats that the terminal and the pages share."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from os.path import commonprefix
from statistics import NormalDist

from hn_env import Rules
from hn_tournaments.results import Interval, RankedRow, Result, Row
from hn_tournaments.settings import MAX_MATCHES

MEASURES = {"margin": "margin", "wins": "win_share"}


def signed(number: float, digits: int = 3) -> str:
    return f"{round(number, digits) + 0.0:+,.{digits}f}".replace("-", "−")


def half(interval: Interval) -> float:
    return (interval[1] - interval[0]) / 2


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 3) -> str:
    """As in "A, B and C", or "A, B and 7 others"."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def unit(rules: Rules) -> str:
    return "stakes" if rules.scoring == "stakes" else "tokens"


def rules_in_words(rules: Rules) -> list[str]:
    phrases = [
        counted(rules.deals, "deal"),
        f"a purse of {counted(rules.purse, 'token')}",
        {
            "english": "the buyer pays just over the second-highest limit",
            "first_price": "the buyer pays his own limit",
        }[rules.auction],
        {
            "if_ahead": "a dealer who is ahead on cards adds the till to the stakes",
            "always": "the till goes on the stakes",
            "never": "the dealer keeps the till",
            "ask": "the dealer chooses how much of the till to stake",
        }[rules.add_proceeds],
        {
            "winnings": "the most tokens taken wins",
            "stakes": "the most stakes taken wins",
            "profit": "the most profit wins",
        }[rules.scoring],
    ]
    if rules.chips_per_token > 1:
        phrases.append(f"{rules.chips_per_token:,} chips to a token")
    if rules.hold_back:
        phrases.append(f"{counted(rules.hold_back, 'card')} held back from each hand")
    return phrases


def contenders(rows: Sequence[RankedRow]) -> list[RankedRow]:
    """Those who could be first."""
    return [row for row in rows if row.rank_range and row.rank_range[0] == 1]


def headline(rows: Sequence[RankedRow], verb: str = "wins") -> str:
    names = [row.name for row in contenders(rows)]
    if not names:
        return "Nobody finished"
    return f"{names[0]} {verb}" if len(names) == 1 else f"{listed(names)} are too close to call"


def _estimate(row: Row, measure: str) -> tuple[float, float]:
    return getattr(row, measure), half(getattr(row, f"{measure}_ci"))


def matches_to_settle(rows: Sequence[RankedRow], rank_by: str) -> int | None:
    """The matches each that would part the first two, four times in five, if their gap is real.

    None if no run could be that long.
    """
    ranked = [row for row in rows if row.rank_range]
    (first, first_half), (second, second_half) = (
        _estimate(row, MEASURES[rank_by]) for row in ranked[:2]
    )
    quantile = NormalDist().inv_cdf
    error = math.hypot(first_half, second_half) / quantile(0.975)
    # Holm's correction counts the pairs that are still open.
    pairs = sum(row.rank_range[1] - row.rank_range[0] for row in ranked if row.rank_range) / 2
    needed = (quantile(1 - 0.025 / max(pairs, 1)) + quantile(0.8)) * error
    matches = min(row.matches for row in ranked[:2])
    if not needed or matches * needed**2 >= MAX_MATCHES * (first - second) ** 2:
        return None
    return int(float(f"{matches * max((needed / (first - second)) ** 2, 2):.2g}"))


def settling(rows: Sequence[RankedRow], rank_by: str) -> str | None:
    """What it would take to name a winner, where there is none."""
    if len(contenders(rows)) < 2:
        return None
    if (matches := matches_to_settle(rows, rank_by)) is None:
        return "The first two are so level that no run would be long enough to part them."
    return (
        f"If the gap between the first two is real, about {matches:,} matches each would show it."
    )


def two_leaders(rows: Sequence[RankedRow]) -> str | None:
    """A line for standings in which the best margin and the best win share are not one entrant's."""
    ranked = [row for row in rows if row.rank]
    if not ranked:
        return None
    # Each breaks its ties by the other measure, so that level entrants make no difference.
    richest = max(ranked, key=lambda row: (row.margin, row.win_share))
    winner = max(ranked, key=lambda row: (row.win_share, row.margin))
    if richest is winner:
        return None
    (most, most_half), (less, less_half) = (_estimate(r, "win_share") for r in (winner, richest))
    doubt = ", which could be chance" * (most - less <= math.hypot(most_half, less_half))
    return (
        f"{richest.name} leads on margin, but {winner.name} wins most often: "
        f"{most:.1%} against {less:.1%}{doubt}."
    )


def remarks(result: Result) -> list[str]:
    """What a reader must know beside the leaderboard."""
    rows = result.leaderboard
    lines = [settling(rows, result.rank_by) if result.finished else None, two_leaders(rows)]
    return list(filter(None, lines))


def own_paths(text: str, traceback: str) -> str:
    """`text`, with the paths that `traceback` names cut to start at the entrant's own folder."""
    folders = set(re.findall(r'File "((?:[A-Za-z]:)?[\\/].*[\\/])[^"\\/]*", line', traceback))
    for folder in sorted(folders, key=len):
        # Python doubles a backslash where it quotes a path in a message.
        text = text.replace(folder.replace("\\", "\\\\"), "").replace(folder, "")
    return text


def short_names(names: Sequence[str], width: int, size: Callable[[str], int] = len) -> list[str]:
    """Each name cut to `width` in its middle, or around what tells it from those like it."""

    def cut(name: str, telling: int | None = None) -> str:
        short, room = name, width
        while size(short) > width and room > 2:
            room -= 1
            head = (room + 1) // 2
            short = f"{name[:head]}…{name[head - room :]}"
            if telling is not None:
                head = room // 3
                start = max(head, telling - (room - head) // 3)
                short = f"{name[:head]}…{name[start : start + room - head - 1]}…"
        return short

    alike = defaultdict(list)
    for name in names:
        alike[cut(name)].append(name)
    return [
        cut(name, len(commonprefix(group))) if len(group := alike[cut(name)]) > 1 else cut(name)
        for name in names
    ]
