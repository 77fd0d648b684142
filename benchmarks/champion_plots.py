"""Draw what the champion does at a table of six champions, for docs/reference/champion.md."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from hn_agents import Champion
from hn_env import Rules, Tables, Views
from hn_env.play.crew import LocalCrew

RULES = Rules()
MATCHES = 10_000
# A mean of fewer bids than this is left out.
ENOUGH = 200
IMAGES = Path(__file__).parents[1] / "docs" / "img"
SHADES = colormaps["viridis"]


def play():
    """Every view of every match, the limit that was bid in it, and the lot's price."""
    tables = Tables(RULES, 1, range(MATCHES))
    crew = LocalCrew(Champion, RULES, MATCHES * RULES.players, 1)
    seen, limits, prices = [], [], []
    while not tables.over:
        if not tables.selling:
            tables.settle()
            continue
        views = tables.views()
        seen.append(views.packed)
        limits.append(crew.bid(views))
        tables.sell(limits[-1].reshape(MATCHES, -1))
        prices.append(tables.views().last_price)
    return Views(RULES, np.hstack(seen)), np.concatenate(limits), np.concatenate(prices)


def line(axes, keys, values, chosen, **style):
    """Plot the mean of the chosen `values` for each key."""
    counts = np.bincount(keys[chosen])
    means = np.bincount(keys[chosen], values[chosen]) / np.maximum(counts, 1)
    axes.plot(np.where(counts >= ENOUGH, means, np.nan), **style)


def panels(name, draw, *data):
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    both = figure.subplots(1, 2)
    draw(*both, *data)
    for axes in both:
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_ylim(bottom=0)
    figure.savefig(IMAGES / f"champion-{name}.png", dpi=100)


def by_purse(left, right, views, limits, prices):
    dealing = views.seat == views.dealer
    for axes, seats, title in (
        (left, ~dealing, "Another seat deals"),
        (right, dealing, "It deals"),
    ):
        axes.plot([0, 45], [0, 45], ":", color="grey", label="all in")
        for deal in range(RULES.deals):
            chosen = seats & (views.deal == deal) & (views.purse <= 45)
            style = {"color": SHADES(deal / RULES.deals), "marker": ".", "markersize": 3}
            line(axes, views.purse, limits, chosen, label=f"deal {deal + 1}", **style)
        axes.set(title=title, xlabel="its purse", ylabel="mean limit")
    left.legend(frameon=False)


def by_deal(left, right, views, limits, prices):
    lot = views.deal * RULES.lots + views.lot
    dealing, funded = views.seat == views.dealer, views.purse > 0
    for seats, label in ((~dealing, "another seat deals"), (dealing, "it deals")):
        style = {"label": label, "marker": "."}
        line(left, lot, limits / np.maximum(views.purse, 1), seats & funded, **style)
    left.set_title("Mean limit, as a share of its purse")
    line(right, lot, prices, dealing, color="black", marker=".")
    right.set_title("Mean price")
    for axes in (left, right):
        axes.set_xticks(np.arange(RULES.deals) * RULES.lots, range(1, RULES.deals + 1))
        axes.set_xlabel("deal, with a point for each lot")
        axes.grid(axis="x", alpha=0.4)
    left.legend(frameon=False)


def by_dealer(left, right, views, limits, prices):
    share, funded = limits / np.maximum(views.purse, 1), views.purse > 0
    wait = (views.seat - views.dealer) % RULES.players
    for deal in range(RULES.deals):
        style = {"color": SHADES(deal / RULES.deals), "marker": ".", "label": f"deal {deal + 1}"}
        line(left, wait, share, funded & (views.deal == deal), **style)
    left.set(title="Mean limit, as a share of its purse", xlabel="seats after the dealer")
    left.legend(frameon=False, ncols=3)

    has_bought = views.cards[np.arange(len(views)), views.dealer] > RULES.hand_size
    early = funded & (views.deal < RULES.deals - 1)
    for seats, colour, who in ((wait > 0, "C0", "another seat"), (wait == 0, "C1", "it")):
        for case, dashes, what in ((has_bought, "-", "a card"), (~has_bought, "--", "nothing")):
            style = {"color": colour, "linestyle": dashes, "marker": "."}
            label = f"{who} deals, and has bought {what}"
            line(right, views.lot + 1, share, early & seats & case, label=label, **style)
    right.set(title="The same, before the last deal", xlabel="lot", xticks=range(1, RULES.lots + 1))
    right.legend(frameon=False, fontsize="small", loc="lower left")


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    record = play()
    for picture, drawing in (("purse", by_purse), ("deal", by_deal), ("dealer", by_dealer)):
        panels(picture, drawing, *record)
