"""A picture of how bots bid."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hn_env import InputError, Rules, View, Views
from hn_env.bot import BotSource, bot_name
from hn_env.errors import check_choice, whole_number
from hn_env.play.opponents import Opponent, OpponentDraw, Opponents, resolve
from hn_env.rules import rules_or_default
from hn_env.seeds import settle_seed, stream
from hn_env.view import Ints

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Measure = str | Callable[[Views], ArrayLike]

MAX_PLOTTED_BIDS = 5_000_000
# A value that is met less often than this is left out. If that would lose a tenth of the bids, or
# leave more than the most points, neighbouring values share a point instead.
_ENOUGH = 20
_MOST_POINTS = 120
_FIELDS = tuple(name for name in View._fields if name not in ("rules", "purses"))


def plot_bids(
    bots: Opponent | Sequence[Opponent],
    by: Measure = "purse",
    *,
    where: Callable[[Views], ArrayLike] | None = None,
    rules: Rules | None = None,
    opponents: Opponents = None,
    matches: int = 1000,
    seed: int | None = 0,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw each bot's mean limit against a field of its view, and return matplotlib's axes.

    The positions are real: each bot plays `matches` among `opponents`, with its memory at work.
    `by` names a field, where `cards` and `scores` mean the bot's own, or is a function of `Views`.
    `where` is a function of `Views` that picks the positions to count. A band holds the middle
    80% of the limits, which are capped at the purse.
    """
    rules, seed = rules_or_default(rules), settle_seed(seed)
    rules.require_lots()
    matches = whole_number("matches", matches, 1, MAX_PLOTTED_BIDS // (rules.deals * rules.lots))
    if not callable(by):
        check_choice("by", by, _FIELDS)
    named: Any = bots if isinstance(bots, list | tuple) else [bots]
    field = OpponentDraw(opponents, rules.players - 1)
    curves = []
    for bot in (each for name in named for each in resolve(name)):
        views, limits = _play(bot, field, rules, matches, seed)
        kept = _measure(views, where).astype(bool) if where else np.ones(len(views), bool)
        if not kept.any():
            raise InputError(f"{bot_name(bot)} met no position for which `where` is true.")
        curves.append((bot_name(bot), _points(_measure(views, by)[kept], limits[kept])))

    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    for name, (values, means, lows, highs) in curves:
        # Between two dollars, matplotlib would read a name as a formula.
        (line,) = ax.plot(values, means, marker=".", label=name.replace("$", r"\$"))
        ax.fill_between(values, lows, highs, color=line.get_color(), alpha=0.15, linewidth=0)
    label = by if isinstance(by, str) else getattr(by, "__name__", "").removeprefix("<lambda>")
    ax.set(xlabel=label.replace("_", " "), ylabel="limit, in chips")
    ax.set_ylim(bottom=0, auto=None)
    ax.legend(frameon=False)
    return ax


def _play(
    bot: BotSource, field: OpponentDraw, rules: Rules, matches: int, seed: int
) -> tuple[Views, Ints]:
    """Every view that the bot bid on in seat 0, and its first limit there."""
    from hn_env import Tables
    from hn_env.play.seating import seat_bots

    tables = Tables(rules, seed, range(matches))
    rivals = field.draw(matches, np.random.default_rng(stream(seed, "opponents")))
    seating = seat_bots(tables, np.insert(rivals + 1, 0, 0, axis=1), [bot, *field.bots], seed)
    seen, named = [], []
    while not tables.over:
        if not tables.selling:
            seating.step()
            continue
        views, limits = tables.views(np.arange(matches) * rules.players), seating.limits()
        seen.append(views.packed)
        named.append(np.minimum(limits[:, 0], views.purse))
        seating.sell(limits)
        seating.announce()
    return Views(rules, np.hstack(seen)), np.concatenate(named)


def _measure(views: Views, by: Measure) -> NDArray[Any]:
    if isinstance(by, str):
        values = getattr(views, by)
        own: Ints = values[np.arange(len(views)), views.seat] if values.ndim == 2 else values
        return own
    values = np.asarray(by(views))
    if values.shape != (len(views),) or values.dtype.kind not in "biuf":
        raise InputError(
            f"`by` and `where` must give a number for each of the {len(views)} views, "
            f"not {values.dtype} of the shape {values.shape}."
        )
    return values


def _points(values: NDArray[Any], limits: Ints) -> NDArray[np.float64]:
    """Four rows: the values, and at each the mean limit and the two ends of the band."""
    order = np.argsort(values)
    values, limits = values[order].astype(np.float64), limits[order]
    edges, counts = np.unique(values, return_counts=True)
    kept = counts >= _ENOUGH
    if kept.sum() > _MOST_POINTS or counts[kept].sum() < 0.9 * len(values):
        edges = np.unique(values[:: max(_ENOUGH, -(-len(values) // _MOST_POINTS))])
        kept = np.ones(len(edges), bool)
    cuts = values.searchsorted(edges[1:])
    groups = zip(np.split(values, cuts), np.split(limits, cuts), strict=True)
    points = [(at.mean(), bids.mean(), *np.quantile(bids, (0.1, 0.9))) for at, bids in groups]
    return np.array(points)[kept].T
