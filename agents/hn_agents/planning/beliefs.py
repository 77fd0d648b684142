"""What the planner makes of its rivals: for each, the chance that it bids by each formula."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hn_agents.planning.styles import OWN_STYLES, own_style, rival_styles
from hn_env import Rules, Sale, Views

if TYPE_CHECKING:
    from hn_env import Formulas

Chances = NDArray[np.float32]
Chips = NDArray[np.int64]

# The chance that a rival has changed its ways since the last lot.
_FORGETTING = 0.05
# No limit rules a formula out altogether.
_LEAST_LIKELIHOOD = 1e-5
_ANY_AMOUNT = 2**53


class Repertoire(NamedTuple):
    """The rivals' formulas, and then the planner's own."""

    formulas: "Formulas"
    prior: Chances
    noise: Chances


@cache
def repertoire(scoring: str) -> Repertoire:
    # On first use, because every bot's process imports this package, and formulas load Numba.
    from hn_env import Formulas

    rivals = rival_styles(for_profit=scoring == "profit")
    chances, styles = zip(*rivals, *((0, own) for own in OWN_STYLES), strict=True)
    noise = np.array([style.get("noise", 0) for style in styles], np.float32)
    return Repertoire(Formulas(styles), np.array(chances, np.float32) / sum(chances), noise)


def first_beliefs(rows: int, rules: Rules) -> Chances:
    """By row, seat and formula."""
    return np.tile(repertoire(rules.scoring).prior, (rows, rules.players, 1))


def with_own_style(beliefs: Chances, views: Views) -> Chances:
    """A copy in which each view's own seat is sure to play the planner's style."""
    chances, rows = beliefs.copy(), np.arange(len(views))
    chances[rows, views.seat] = 0
    chances[rows, views.seat, own_style(views.rules) - len(OWN_STYLES)] = 1
    return chances


def updated(beliefs: Chances, views: Views, sales: Sequence[Sale], mine: Chips) -> Chances:
    """The beliefs after the sale that followed each view, by Bayes' rule."""
    formulas, prior, _ = repertoire(views.rules.scoring)
    beliefs = (1 - _FORGETTING) * beliefs + _FORGETTING * prior
    auction = views.rules.auction_format
    shown = np.array([[-1 if each is None else each for each in sale.limits] for sale in sales])
    price = np.array([[sale.price] for sale in sales])
    seats = np.arange(views.rules.players)
    bought = np.array([[-1 if sale.buyer is None else sale.buyer] for sale in sales]) == seats

    # A secret limit is known only to lie on one side of the price, or to be the price.
    is_price = (auction.price_rank == 1) | (shown == price).any(axis=1, keepdims=True)
    above = np.where(bought, ~is_price, auction.price_rank > 2)
    least = np.where(shown < 0, price * bought, shown)
    most = np.where(shown < 0, np.where(above, _ANY_AMOUNT, price), shown)
    if auction.price_rank == 2 and not auction.losers_shown:
        runner_up = np.broadcast_to(price - auction.increment, least.shape)
        under, up_to, under_price = formulas.chances_up_to(views, [least - 1, most, runner_up - 1])
        # At the least price, nobody need have set it.
        set_by_rival = (price > 1) & (mine[:, None] < price)
        rivals = ~bought & (seats != views.seat[:, None]) & set_by_rival
        likelihood = up_to - under - _too_low(beliefs, under_price, up_to, rivals)
    else:
        under, up_to = formulas.chances_up_to(views, [least - 1, most])
        likelihood = up_to - under

    chances: Chances = beliefs * np.maximum(likelihood, _LEAST_LIKELIHOOD)
    chances /= chances.sum(axis=2, keepdims=True)
    return chances


def _too_low(
    beliefs: Chances, under: Chances, up_to: Chances, losers: NDArray[np.bool_]
) -> Chances:
    """The chance that a loser bid under the price, and that no other loser set it either."""
    below, within = ((beliefs * each).sum(axis=2) + 1e-6 for each in (under, up_to))
    set_it = (1 - below / within) * losers
    others = np.minimum(set_it.sum(axis=1, keepdims=True) - set_it, 1)
    chances: Chances = under * ((1 - others) * losers)[:, :, None]
    return chances
