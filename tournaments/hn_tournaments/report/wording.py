"""The sentences and number formats that the terminal and the pages share."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hn_env import Rules
    from hn_tournaments.analysis.review.search import Review
    from hn_tournaments.duels import Comparison
    from hn_tournaments.results import (
        Final,
        Interval,
        Meeting,
        Placing,
        RankedRow,
        Result,
        Tie,
        Undecided,
    )

# By `rank_by`: the field of a row, and its name in a sentence.
MEASURES = {"margin": "margin", "wins": "win_share"}
MEASURE_NAMES = {"margin": "margin", "wins": "win share"}


def signed(number: float, digits: int = 3) -> str:
    return f"{round(number, digits) + 0.0:+.{digits}f}"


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
        rules.auction_format.wording,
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


def headline(result: Result, verb: str | None = None) -> str:
    if not result.finished:
        return f"Still playing: {result.progress:.0%} done"
    names = [row.name for row in contenders(result.leaderboard)]
    if result.final:
        names = [each.name for each in result.placings if each.place == 1]
    if not names:
        return "Nobody finished"
    if len(names) > 1:
        return f"{listed(names)} are too close to call"
    return f"{names[0]} {verb or ('leads' if result.in_parts else 'wins')}"


def settling(result: Result) -> str | None:
    """What it would take to name a winner, where there is none."""
    if not result.finished or len(contenders(result.leaderboard)) < 2:
        return None
    if not result.matches_to_settle:
        return "The leaders are so level that more matches are unlikely to settle first place."
    more = counted(result.matches_to_settle, "more match", "more matches")
    return f"If the gap between the leaders is real, about {more} each would settle it."


def two_leaders(rows: Sequence[RankedRow]) -> str | None:
    """A line for standings in which one entrant leads on margin, and another on wins."""
    ranked = [row for row in rows if row.rank]
    if not ranked:
        return None
    # Each breaks its ties by the other measure, so that level entrants make no difference.
    richest = max(ranked, key=lambda row: (row.margin, row.win_share))
    winner = max(ranked, key=lambda row: (row.win_share, row.margin))
    if richest is winner:
        return None
    most, less = winner.win_share or 0, richest.win_share or 0
    noise = math.hypot(*(half(row.win_share_ci or (0, 0)) for row in (winner, richest)))
    doubt = ", which could be chance" * (most - less <= noise)
    return (
        f"{richest.name} leads on margin, but {winner.name} wins most often: "
        f"{most:.1%} against {less:.1%}{doubt}."
    )


def place_range(placing: Placing) -> str:
    return f"{placing.best} to {placing.worst}" if placing.tied else str(placing.place)


def place_marks(result: Result) -> dict[str, str]:
    """By name, a final's places as a column shows them, with `=` before one that is tied."""
    placed = result.placings if result.final else []
    return {each.name: f"{'=' * each.tied}{each.place}" for each in placed}


def _tie(tie: Tie, placed: Sequence[Placing]) -> str:
    """Overlapping ranges make one stretch, so those who can't hold all of it show their own."""
    first, last = tie.places
    partly = {each.name: each for each in placed if each.best > first or each.worst < last}
    names = [f"{n} ({place_range(partly[n])})" if n in partly else n for n in tie.names]
    places = f"Place {first} is" if first == last else f"Places {first} to {last} are"
    return f"{places} tied between {listed(names, 8)}."


def _undecided(threshold: Undecided) -> str:
    """A teacher must know them all, so no name is left out."""
    names, feat = threshold.names, f"beating {threshold.threshold}"
    if threshold.kind == "rank":
        top = threshold.threshold
        feat = "first place" if top == 1 else f"a place among the first {top}"
    return f"The points for {feat} are undecided for {listed(names, len(names))}."


def final_verdict(final: Final, placed: Sequence[Placing] = ()) -> list[str]:
    count = min(final.places, len(placed) or final.places)
    places = "first place" if count == 1 else f"the first {count} places"
    undecided = list(map(_undecided, final.undecided))
    if final.settled:
        return [f"The final has settled {places}.", *undecided]
    return [
        f"The final has not settled {places}, within its budget of {final.budget:,} matches each.",
        *(_tie(tie, placed) for tie in final.tied),
        *undecided,
    ]


def remarks(result: Result) -> list[str]:
    """What a reader must know beside the leaderboard."""
    final = result.final if result.finished else None
    lines = final_verdict(final, result.placings) if final else [settling(result)]
    if final and len(result.placings) < sum(bool(row.rank) for row in result.leaderboard):
        lines = [*lines, "Places count the participants alone, and ranks count the baselines too."]
    return list(filter(None, [*lines, two_leaders(result.leaderboard)]))


def in_parts(kept_share: float) -> str:
    how = (
        f"are incremental, with {kept_share:.0%} of the matches kept from earlier ones"
        if kept_share
        else "were all played afresh, on draws that stay secret so that later ones can keep them"
    )
    return f"These standings {how}. They have no single seed, and no command repeats them."


def worst(duel: Meeting, rank_by: str) -> str:
    """An entrant's worst duel, on the measure that it is ranked by."""
    return signed(duel.margin, 2) if rank_by == "margin" else f"{duel.win_share:.1%}"


def comparison(result: Comparison) -> tuple[str, str]:
    """The verdict, and the difference that it rests on."""
    one, other, digits = result.a.name, result.b.name, 3 if result.rank_by == "margin" else 4
    verdict = f"{one} is {result.verdict} than {other}."
    if result.verdict == "no difference":
        verdict = f"No difference larger than {result.within:.{digits}f} between {one} and {other}."
    mean, low, high = (signed(x, digits) for x in (result.difference, *result.difference_ci))
    measure = MEASURE_NAMES[result.rank_by]
    return verdict, f"Difference in {measure}: {mean}, and from {low} to {high} at 95%."


def before_tips(review: Review) -> str:
    """What follows the name of a bot under review."""
    shown = f"{review.before:+.2f}" if review.rank_by == "margin" else f"{review.before:.1%}"
    return f"has a {MEASURE_NAMES[review.rank_by]} of {shown} among {listed(review.field, 4)}."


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
    short: dict[str, str] = {}
    for same, group in alike.items():
        differs = (at for at, each in enumerate(zip(*group, strict=False)) if len(set(each)) > 1)
        telling = next(differs, None)
        short |= {name: same if telling is None else cut(name, telling) for name in group}
    return [short[name] for name in names]
