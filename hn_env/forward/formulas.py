"""Bidding formulas, which compiled rollouts play far faster than they could play bots."""

from collections.abc import Iterable, Mapping
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from hn_env.engine.state import game_of
from hn_env.engine.tables import Tables
from hn_env.errors import InputError, suggestion, whole_number
from hn_env.forward.formula_limits import BLOCK, FACTORS, NOISE, WEIGHTS, Singles, write_limits
from hn_env.forward.playing_out import Forecast, limits_by_view, require_decision
from hn_env.forward.rollouts import SEARCH, Room, roll_out
from hn_env.seeds import SeedOrGenerator
from hn_env.view import Views

MAX_WEIGHT = 10**6
MAX_ROLLOUTS = 10**9


class Formulas:
    """A list of ways to bid, each a dict of weights, such as `{"purse": 0.5, "noise": 0.1}`.

    A formula's limit is the sum of some terms, such as the purse, times some factors, such as one
    for when it deals. docs/guides/thinking-ahead.md lists them. With `noise`, the limit varies by
    about that share of itself. A formula never revises, and gives the default answer about the
    till.
    """

    def __init__(self, formulas: Iterable[Mapping[str, float]]) -> None:
        rows = [_weights_of(formula) for formula in formulas]
        if not rows:
            raise InputError("Formulas needs at least one formula.")
        self._weights = np.array(rows, np.float32)
        padded = np.resize(self._weights, (-(-len(rows) // BLOCK), BLOCK, len(WEIGHTS)))
        self._blocks = np.ascontiguousarray(padded.transpose(0, 2, 1))

    def __len__(self) -> int:
        return len(self._weights)

    def limits(self, views: Views) -> Singles:
        """What each would bid, by view, seat and formula, with no noise and whatever the purse."""
        tables = _tables(views, 0)
        tables._require_lot()
        out = np.empty((len(views), views.rules.players, len(self._blocks) * BLOCK), np.float32)
        write_limits(game_of(views.rules), tables.state, tables.deal, tables.lot, self._blocks, out)
        whole: Singles = np.floor(out, out=out)[:, :, : len(self)]
        return whole

    def chances_up_to(self, views: Views, chips: ArrayLike) -> Singles:
        """The chance that a seat's limit, capped at its purse, is at most `chips`.

        `chips` is by view and seat, after any other axes. The result has an axis more, by formula.
        """
        limits, most = self.limits(views), np.asarray(chips)
        if most.shape[-2:] != limits.shape[:2]:
            raise InputError(f"chips must end in the shape {limits.shape[:2]}, not {most.shape}.")
        edges = np.where(most < 0, -1e12, np.where(most >= views.purses, 1e12, most + 0.5))
        scales = (limits + 1) * self._weights[:, NOISE] + np.float32(1e-4)
        misses: Singles = edges.astype(np.float32)[..., None] - limits
        # Student's t with two degrees of freedom. In place, since new arrays cost most of the time.
        divisors = misses * misses
        divisors += 2 * scales * scales
        misses /= np.sqrt(divisors, out=divisors)
        misses += 1
        misses *= 0.5
        return misses

    def try_bids(
        self,
        views: Views,
        limits: ArrayLike,
        chances: ArrayLike,
        *,
        copies: int = 256,
        seed: SeedOrGenerator = None,
        deals: int | None = None,
        rollouts: int = MAX_ROLLOUTS,
        shade: bool = False,
    ) -> Forecast:
        """As `hn_env.try_bids`, but each seat plays a formula that is drawn by its `chances`.

        `chances` is by view, seat and formula, and my own seat's are for the lots after this one.
        `deals` stops a rollout after that many deals, this one included, and estimates the rest.
        `rollouts` stops a view's copies once about that many have been played for it. Limits that
        are next to each other and end in the same sale share one, so give them in order.
        With `shade`, my seat later bids one chip above what the rivals' formulas would, if its own
        formula allows that, and otherwise passes. The wins are a smooth estimate, not a count.
        """
        tables, rules = _tables(views, seed), views.rules
        require_decision(tables, views.seat)
        tried = limits_by_view(views, limits)
        copies = whole_number("copies", copies, 1, MAX_ROLLOUTS)
        rollouts = whole_number("rollouts", rollouts, 1, MAX_ROLLOUTS)
        deals = rules.deals if deals is None else whole_number("deals", deals, 1, MAX_ROLLOUTS)
        end = min(rules.deals, tables.deal + deals)
        search = np.array([(tables.deal, tables.lot, end, copies, rollouts, shade)], SEARCH)
        room, results = Room.for_trials(tried.shape[1], rules.players), np.zeros((2, *tried.shape))
        roll_out(
            game_of(rules),
            search,
            tables.state,
            views.seat.copy(),
            tried,
            self._weights,
            self._running_sums(views, chances),
            room,
            results,
        )
        return Forecast(*results)

    def _running_sums(self, views: Views, chances: ArrayLike) -> Singles:
        shape = (len(views), views.rules.players, len(self))
        try:
            array = np.broadcast_to(np.asarray(chances, np.float32), shape)
        except ValueError:
            raise InputError(f"chances must be numbers that fit the shape {shape}.") from None
        sums: Singles = np.ascontiguousarray(array.cumsum(axis=2))
        if not (array.min() >= 0 and sums[..., -1].min() > 0 and sums[..., -1].max() < np.inf):
            raise InputError("chances must be finite numbers from 0 up, and not all 0 for a seat.")
        return sums


def _tables(views: Views, seed: SeedOrGenerator) -> Tables:
    if not isinstance(views, Views):
        raise InputError("Formulas works on Views. For one view, pass Views.of(view).")
    return Tables.from_views(views, seed=seed)


def _weights_of(formula: Mapping[str, float]) -> list[float]:
    if not isinstance(formula, Mapping):
        raise InputError(f'A formula is a dict, such as {{"purse": 0.5}}, not {formula!r}.')
    for name, weight in formula.items():
        if name not in WEIGHTS:
            raise InputError(f"A formula has no weight {name!r}. {suggestion(str(name), WEIGHTS)}")
        least, most = (0, 10) if name == "noise" else (-MAX_WEIGHT, MAX_WEIGHT)
        if not isinstance(weight, Real) or not least <= float(weight) <= most:
            raise InputError(f"{name} must be a number from {least:,} to {most:,}, not {weight!r}.")
    return [formula.get(name, float(name in FACTORS)) for name in WEIGHTS]
