"""What an organiser should look at: a bot that feeds another, and bots that play alike."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from hn_env.view import Floats, Ints
from hn_tournaments.results import Flag, Interval, RankedRow
from hn_tournaments.schedule.blocks import MARGIN, MEASURES, RAW_MARGIN, WIN_SHARE, Blocks
from hn_tournaments.settings import TournamentSettings
from hn_tournaments.stats.feeding import Gift, gifts
from hn_tournaments.stats.intervals import half_width, rank_ranges, ranks
from hn_tournaments.stats.rows import RANKED_BY

# Far more than a flag needs, and it bounds the memory that a very long run takes.
MAX_BLOCKS = 500_000
_NAMES_SHOWN = 6


def find_flags(
    names: Sequence[str],
    blocks: Iterable[Blocks],
    same_play: Sequence[Mapping[str, Any]],
    settings: TournamentSettings,
) -> list[Flag]:
    """`blocks` are those of the standings, and `same_play` is what `same_play.groups` gave."""
    feeds = _feeds(names, blocks, settings) if settings.format == "tables" else ()
    return [*feeds, *(_same_play(names, **group) for group in same_play)]


def _same_play(names: Sequence[str], entrants: list[int], likeness: float, positions: int) -> Flag:
    group = tuple(names[number] for number in entrants)
    share = f"{likeness:.0%}" if len(group) == 2 or likeness == 1 else f"at least {likeness:.0%}"
    return Flag(
        "same_play",
        group,
        f"{_listed(group)} bid alike.",
        (
            f"On the same {positions:,} positions their bids were {share} alike.",
            "One may be a copy, though a simple idea can occur to several people.",
        ),
        {"likeness": likeness, "positions": positions},
    )


def near_copy_flag(
    names: Sequence[str], entrants: list[int], of_a_baseline: bool, **figures: Any
) -> Flag:
    """From one of what `near_copies` gave."""
    original, *copies = group = tuple(names[number] for number in entrants)
    more = figures["chips_more"][0]
    doubt = "A constant that was changed, or an agent trained onward from another, looks so too."
    return Flag(
        "near_copy",
        group,
        f"{_listed(copies)} may be {original} in a thin disguise.",
        (
            f"On the same {figures['positions']:,} positions their bids rose and fell together, "
            f"with a correlation of {'at least ' * (len(copies) > 1)}{figures['correlation']:.3f}.",
            f"On average {copies[0]} bid {abs(more):.1f} chips {'less' if more < 0 else 'more'}.",
            doubt if of_a_baseline else f"Play can't tell which came first. {doubt}",
        ),
        figures,
    )


def _listed(group: Sequence[str]) -> str:
    more = len(group) - _NAMES_SHOWN
    *most, last = [*group[:_NAMES_SHOWN], f"{more:,} more"] if more > 1 else group
    return f"{', '.join(most)} and {last}" if most else last


def _feeds(
    names: Sequence[str], blocks: Iterable[Blocks], settings: TournamentSettings
) -> Iterator[Flag]:
    parts, size = [Blocks.none(settings.rules.players)], 0
    for part in blocks:
        parts.append(part)
        if (size := size + len(part.lineups)) >= MAX_BLOCKS:
            break
    lineups = np.concatenate([part.lineups for part in parts], dtype=np.int64)
    outcomes = np.concatenate([part.outcomes for part in parts])
    # In a field that doesn't outnumber the seats, everyone shares every table.
    if np.count_nonzero(np.bincount(lineups.ravel())) > settings.rules.players:
        for gift in gifts(lineups, outcomes[..., MARGIN], settings.rules):
            yield _feeding(gift, names, lineups, outcomes, settings)


def _feeding(
    gift: Gift, names: Sequence[str], lineups: Ints, outcomes: Floats, settings: TournamentSettings
) -> Flag:
    giver, taker = names[gift.giver], names[gift.taker]
    matches = gift.blocks * settings.rules.players
    loss, gain = gift.changes
    halves = half_width(np.array(gift.errors), np.array(gift.blocks - 1)).tolist()
    apart = (lineups != gift.giver).all(axis=1)
    without = _standings(names, lineups[apart], outcomes[apart], settings)
    row = next(row for row in without if row.name == taker)
    return Flag(
        "feeds",
        (giver, taker),
        f"{giver} may be feeding {taker}.",
        (
            f"In the {matches:,} matches that they shared, {giver} did {-loss:.2f} ± "
            f"{halves[0]:.2f} worse, and {taker} {gain:.2f} ± {halves[1]:.2f} better, than their "
            "margins elsewhere predict.",
            f"Other table-mates move the margin of {giver} by about {gift.usual:.2f}.",
            f"At the tables without {giver}, {taker} ranks {row.rank} of {len(without)}, with a "
            f"margin of {row.margin:+.2f}.",
        ),
        {
            "matches": matches,
            "giver_change": loss,
            "giver_change_ci": _around(loss, halves[0]),
            "taker_change": gain,
            "taker_change_ci": _around(gain, halves[1]),
            "usual_change": gift.usual,
        },
        without,
    )


def _around(mean: float, half: float) -> Interval:
    return mean - half, mean + half


def _standings(
    names: Sequence[str], lineups: Ints, outcomes: Floats, settings: TournamentSettings
) -> list[RankedRow]:
    """From a part of the blocks, which is not balanced, so each block counts as independent."""
    numbers, who, blocks = np.unique(lineups.ravel(), return_inverse=True, return_counts=True)
    by_measure = outcomes.reshape(len(who), -1).T
    means = np.array([np.bincount(who, values) / blocks for values in by_measure])
    squares = np.array([np.bincount(who, away**2) for away in by_measure - means[:, who]])
    freedom = np.maximum(blocks - 1.0, 1)
    errors = np.sqrt(squares / freedom / blocks)
    halves = half_width(errors, freedom)
    by = RANKED_BY[settings.rank_by]
    ranges = rank_ranges(means[by], np.hypot(errors[by], errors[by, :, None]), freedom).tolist()
    rows = []
    for at, (rank, (best, worst)) in enumerate(zip(ranks(means[by]).tolist(), ranges, strict=True)):
        values: dict[str, Any] = {"rank": rank, "rank_range": (best, worst)}
        for shown in (MARGIN, RAW_MARGIN, WIN_SHARE):
            mean, half, name = means[shown, at].item(), halves[shown, at].item(), MEASURES[shown]
            values[name], values[f"{name}_ci"] = mean, _around(mean, half)
        matches = int(blocks[at]) * settings.rules.players
        rows.append(RankedRow(names[numbers[at]], matches, **values))
    return sorted(rows, key=lambda row: (row.rank, row.name))
