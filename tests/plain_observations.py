"""The observations in plain NumPy, a view at a time, as docs/reference/observations.md has them.

This is the version to read. The engine's is written in the dialect of `support/lanes.py`, for
speed, and `tests/env/test_observations.py` holds it to this one.
"""

import numpy as np

RECENCY = 0.4


def squash(value, scale):
    return value / (np.abs(value) + scale)


def contrast(mine, theirs):
    return (mine - theirs) / max(mine + theirs, 1)


def scales(rules):
    """One deal's antes, the starting purse, a usual price and a usual score."""
    pot, start = sum(rules.stake_row) * rules.chips_per_token, rules.purse * rules.chips_per_token
    price = pot / 52 if rules.scoring == "profit" else start / 2
    return pot, start, price, 2 if rules.scoring == "stakes" else pot


def from_my_seat(view, by_seat):
    """Mine first, and then the rivals' in turn."""
    return np.roll(np.array(by_seat, float), -view.seat)


def numbered(columns, first):
    """`name_k` for each value of each column, with k from `first`."""
    return {
        f"{name}_{offset}": value
        for name, values in columns.items()
        for offset, value in enumerate(values, first)
    }


def of_view(view):
    rules, players = view.rules, view.rules.players
    pot, start, price, points = scales(rules)
    purses, cards, scores = (from_my_seat(view, x) for x in (view.purses, view.cards, view.scores))
    second, richest = np.sort(purses[1:])[-2:]
    wait = (view.seat - view.dealer) % players
    by_seat = {
        "purse": squash(purses, start),
        "cards": squash(cards - cards.mean(), 1),
        "score": squash(scores - scores.mean(), points),
    }
    return numbered(by_seat, 0) | {
        "players": players / 10,
        "deals_done": view.deal / rules.deals,
        "last_deal": view.deal == rules.deals - 1,
        "lots_in_deal": (rules.lots - view.lot) / rules.lots,
        "lot_weight": 1 / max(view.lots_left, 1),
        "lots_each": squash(view.lots_left / players, 2),
        "till_step": view.lot == rules.lots,
        "carried": squash(max(view.stakes - pot, 0), pot / 2),
        "till": squash(view.till, 2 * price),
        "last_price": squash(view.last_price, price),
        "mean_purse": squash(purses.mean(), start),
        "dealer_cards": squash(view.cards[view.dealer] - cards.mean(), 1),
        "dealing": wait == 0,
        "wait_to_deal": wait / players,
        "deals_again": view.deal + (wait or players) < rules.deals,
        "purse_vs_mean": contrast(view.purse, purses.mean()),
        "purse_vs_richest": contrast(view.purse, richest),
        "purse_vs_second": contrast(view.purse, second),
        "purse_vs_dealer": contrast(view.purse, view.purses[view.dealer]),
        "richest": np.sign(view.purse - richest),
        "score_lead": squash(scores[0] - scores[1:].max(), points),
    }


def of_outcry(view, outcry, asked):
    _, _, price, points = scales(view.rules)
    left_at = from_my_seat(view, outcry.left_at)[1:]
    still_in = np.isnan(left_at)
    richest = from_my_seat(view, view.purses)[1:][still_in].max(initial=0)
    leads = view.scores[view.seat] - from_my_seat(view, view.scores)[1:][still_in]
    purse = max(view.purse, 1)
    return numbered({"in": still_in, "left_at": squash(np.nan_to_num(left_at), price)}, 1) | {
        "revising": 1,
        "asked": asked,
        "price": squash(outcry.price, price),
        "price_share": min(1, outcry.price / purse),
        "limit": squash(outcry.limit, price),
        "limit_share": outcry.limit / purse,
        "rivals_in": still_in.mean(),
        "duel": still_in.sum() == 1,
        "dealer_in": view.dealer != view.seat and outcry.left_at[view.dealer] is None,
        "purse_vs_richest_in": contrast(view.purse, richest),
        "share_to_richest_in": min(1, (richest + 1) / purse),
        "score_lead_in": squash(leads.min(), points) if len(leads) else 0,
    }


class PlainNotes:
    """What a table's seats know of each other's bids. Arrays are by seat."""

    def __init__(self, players):
        self.sales = self.price = 0
        self.dealers_shares = []
        self.bids, self.mean_share, self.all_in, self.passes = np.zeros((4, players))
        self.last_share = np.zeros(players)
        # For each way to bid (by pace, by share and by chips), its recent value and recent miss.
        # They are kept as float32, whose rounding decides between ways that have missed alike.
        self.habits, self.misses = np.zeros((2, 3, players), np.float32)

    def forecasts(self, view):
        purses, (pace, share, chips) = np.array(view.purses), self.habits
        return np.minimum(purses, [purses * pace / max(view.lots_left, 1), purses * share, chips])

    def forecast(self, view):
        """By the way that has missed least. In a tie the share comes first, and the pace last."""
        order = np.array([1, 2, 0])
        best = order[self.misses[order].argmin(axis=0)]
        return self.forecasts(view)[best, np.arange(len(best))]

    def limits(self, view, sale):
        """A secret limit counts as its forecast, held to what the price gives away."""
        buyer = np.arange(len(sale.limits)) == sale.buyer
        pays_less = view.rules.auction != "first_price" and sale.price not in sale.limits
        least = sale.price * buyer
        most = np.minimum(view.purses, np.where(buyer & pays_less, np.inf, sale.price))
        guess = np.where(self.bids > 0, self.forecast(view), np.where(buyer, least, most / 2))
        shown = np.array(sale.limits, float)
        return np.where(np.isnan(shown), np.clip(guess, least, most), shown)

    def take(self, view, sale):
        purses, limits = np.array(view.purses), self.limits(view, sale)
        shares, counts = limits / np.maximum(purses, 1), purses > 0
        # There is no miss at a seat's first bid, so its second starts that average.
        weight = counts * np.where(self.bids > 1, RECENCY, self.bids)
        self.misses += weight * (np.abs(limits - self.forecasts(view)) - self.misses)
        weight = counts * np.where(self.bids > 0, RECENCY, 1)
        self.habits += weight * ([shares * view.lots_left, shares, limits] - self.habits)
        weight = counts / (self.bids + 1)
        self.mean_share += weight * (shares - self.mean_share)
        self.all_in += weight * ((limits > purses - 0.25) - self.all_in)
        self.passes += weight * ((limits < 0.25) - self.passes)
        self.last_share = np.where(counts, shares, self.last_share)
        self.bids += counts
        if counts[view.dealer]:
            self.dealers_shares.append(shares[view.dealer])
        self.price += (RECENCY if self.sales else 1) * (sale.price - self.price)
        self.sales += 1

    def of_view(self, view):
        if not self.sales:
            return {}
        price, forecast = scales(view.rules)[2], self.forecast(view)
        by_seat = {
            "mean_share": self.mean_share,
            "all_in": self.all_in,
            "pass": self.passes,
            "recent_share": self.habits[1],
            "last_share": self.last_share,
            "recent_limit": squash(self.habits[2], price),
            "forecast": squash(forecast, price),
        }
        rivals = {name: from_my_seat(view, values)[1:] for name, values in by_seat.items()}
        second, top = np.sort(from_my_seat(view, forecast)[1:])[-2:]
        misses = from_my_seat(view, self.misses.min(axis=0))[1:]
        return numbered(rivals, 1) | {
            "lots_seen": squash(self.sales, 4),
            "going_price": squash(self.price, price),
            "dealers_share": np.mean(self.dealers_shares or [0]),
            "dealer_forecast": squash(forecast[view.dealer], price),
            "top_forecast": squash(top, price),
            "second_forecast": squash(second, price),
            "top_is_dealer": view.seat != view.dealer and 0 < top <= forecast[view.dealer],
            "purse_vs_top": contrast(view.purse, top),
            "share_to_top": min(1, (top + 1) / max(view.purse, 1)),
            "share_to_second": min(1, (second + 1) / max(view.purse, 1)),
            "rivals_share": rivals["mean_share"].mean(),
            "rivals_all_in": rivals["all_in"].mean(),
            "rivals_pass": rivals["pass"].mean(),
            "rivals_miss": squash(misses, price / 4).mean(),
        }
