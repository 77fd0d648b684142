"""Who led and when: a strip for each participant, along an axis of time."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from itertools import count, groupby, pairwise, takewhile

from hn_tournaments.league.serving import BestOfUpdate

LOWEST_PLACE = 10
# Below the lead, a place is shown as it was in the middle of each of so many slices of the time.
_SLICES = 120
# The axis runs on past the latest update by this share, or its leader would have no width.
_TAIL = 0.04
# In percent of the axis.
_NARROWEST_LEAD = 0.3
_MOST_TICKS = 5
_STEPS = [
    *(timedelta(minutes=each) for each in (1, 2, 5, 15, 30, 60, 120, 180, 360, 720)),
    *(timedelta(days=each) for each in (1, 2, 4, 7, 14, 21, 28, 56, 91, 182, 364, 3640)),
]

# Where it starts and how wide it is, in percent of the axis.
Bar = tuple[float, float]


@dataclass(frozen=True)
class Lead:
    """A stretch of time for which the same participants were first."""

    leaders: tuple[int, ...]
    began: datetime
    ended: datetime | None


@dataclass(frozen=True)
class Strip:
    name: str
    first: list[Bar]
    near: list[Bar]
    """While second or third."""
    behind: list[Bar]
    """While lower, down to `LOWEST_PLACE`."""
    led_for: str


@dataclass(frozen=True)
class LeadersChart:
    strips: list[Strip]
    """Of all who have led, in the order in which they first did, and then of the latest best."""
    leads: list[Lead]
    ticks: list[tuple[float, str]]
    new_rules: list[float]
    first: datetime
    last: datetime
    zone: str
    """Of the ticks, which a browser can't move to its own zone as it does other times."""


def leaders_chart(
    updates: Sequence[BestOfUpdate],
    names: Mapping[int, str],
    zone: tzinfo | None,
    final: datetime | None = None,
) -> LeadersChart | None:
    """It ends where the `final` began, if there is one."""
    updates = [e for e in updates if e.places and not (final and e.at > final)]
    times = [each.at for each in updates]
    if not times or (last := final or times[-1]) <= times[0]:
        return None
    span = (last - times[0]) * (1 + _TAIL)

    def along(at: datetime | None) -> float:
        return round(100 * ((at - times[0]) / span), 2) if at else 100

    leads, first, led = _leads(updates), defaultdict(list), defaultdict[int, timedelta](timedelta)
    for lead in leads:
        start = along(lead.began)
        for id in lead.leaders:
            first[id].append((start, round(max(along(lead.ended) - start, _NARROWEST_LEAD), 2)))
            led[id] += (lead.ended or last) - lead.began
    middles = (times[0] + span * (number + 0.5) / _SLICES for number in range(_SLICES))
    slices = [updates[bisect_right(times, at) - 1].places for at in middles]
    latest = sorted(updates[-1].places, key=updates[-1].places.__getitem__)
    strips = [
        Strip(
            names[id],
            first.get(id, []),
            _bars([each.get(id) in (2, 3) for each in slices]),
            _bars([each.get(id, 0) > 3 for each in slices]),
            _in_words(led[id]) if id in led else "",
        )
        for id in dict.fromkeys([*first, *latest[:LOWEST_PLACE]])
        if id in names
    ]
    began = times[0].astimezone(zone)
    ticks = [(along(at), label) for at, label in _ticks(began, span)]
    new_rules = [along(new.at) for old, new in pairwise(updates) if new.round != old.round]
    return LeadersChart(strips, leads, ticks, new_rules, times[0], last, str(began.tzinfo))


def _leads(updates: Sequence[BestOfUpdate]) -> list[Lead]:
    def leaders(update: BestOfUpdate) -> tuple[int, ...]:
        return tuple(sorted(id for id, place in update.places.items() if place == 1))

    starts = [(ids, next(run).at) for ids, run in groupby(updates, leaders)]
    ends = [*(at for _, at in starts[1:]), None]
    return [Lead(*start, ended) for start, ended in zip(starts, ends, strict=True)]


def _bars(filled: Sequence[bool]) -> list[Bar]:
    runs = (list(run) for on, run in groupby(range(_SLICES), filled.__getitem__) if on)
    return [(round(100 * run[0] / _SLICES, 2), round(100 * len(run) / _SLICES, 2)) for run in runs]


def _ticks(first: datetime, span: timedelta) -> list[tuple[datetime, str]]:
    """At round times in the zone of `first`, and clear of the ends of the axis."""
    step = next((each for each in _STEPS if span / each <= _MOST_TICKS), _STEPS[-1])
    midnight = first.replace(hour=0, minute=0, second=0, microsecond=0)
    times = takewhile(lambda at: at < first + 0.95 * span, (midnight + n * step for n in count()))

    def label(at: datetime) -> str:
        if at.hour or at.minute:
            return f"{at:%H:%M}"
        return f"{at:%b %Y}" if step.days > 28 else f"{at.day} {at:%b}"

    return [(at, label(at)) for at in times if at > first + 0.05 * span]


def _in_words(time: timedelta) -> str:
    minutes = time / timedelta(minutes=1)
    if minutes >= 2 * 24 * 60:
        return f"{minutes / 24 / 60:.0f} days"
    return f"{minutes / 60:.0f} hours" if minutes >= 120 else f"{max(minutes, 1):.0f} min"
