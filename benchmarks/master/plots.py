"""Draw the pictures of docs/master.md.

Usage: python benchmarks/master/plots.py [rivals] [trade_off]
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from training import COMMON, FOLDER, OPPONENTS, attacker, finished

from hn_agents import BUILT_INS, Master, load_bot
from hn_env import BatchBot, Rules, Tables
from hn_env.play.seating import seat_bots
from hn_tournaments import run_tournament
from hn_train import Settings, evaluate

RULES = Rules()
MATCHES = 4_000
IMAGES = Path(__file__).parents[2] / "docs" / "img"
TEMPERS = {"timid": 0.15, "middling": 0.5, "wild": 0.95}


class Share(BatchBot):
    def __init__(self, share):
        self.share = share

    def bid_batch(self, views):
        return views.purse * self.share * self.rng.uniform(0.8, 1.2, len(views))


def limits_among(share):
    """For each lot and match: master's limit, its purse, the highest rival limit, and who deals."""
    tables = Tables(RULES, 1, range(MATCHES))
    chart = np.tile([0] + [1] * (RULES.players - 1), (MATCHES, 1))
    seating, lots = seat_bots(tables, chart, [Master, Share(share)], 1), []
    while not tables.over:
        if tables.selling:
            purse, limits = tables.views().purse[:: RULES.players], seating.limits()
            lots.append([limits[:, 0], purse, limits[:, 1:].max(axis=1), tables.dealers.copy()])
            tables.sell(limits)
            seating.announce()
        else:
            seating.step()
    return np.array(lots).transpose(1, 0, 2)


def saved(figure, name):
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(IMAGES / f"master-{name}.png", dpi=100)


def rivals():
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2)
    for colour, (temper, share) in enumerate(TEMPERS.items()):
        limit, purse, highest, dealer = limits_among(share)
        style = {"color": f"C{colour}", "marker": "."}
        label = f"{temper} rivals, who bid {share:.0%} of their purses"
        left.plot(np.average(limit, 1, dealer > 0), label=label, **style)
        left.plot(np.average(highest, 1, dealer > 0), ":", color=f"C{colour}")
        right.plot(np.average(limit > highest, 1, dealer > 0), **style)
        spent = np.average(limit / np.maximum(purse, 1), 1, dealer > 0).round(2)
        print(temper, "limits", np.average(limit, 1, dealer > 0).round(1), "shares", spent)
    left.set_title("Its mean limit (dotted: the highest rival's)")
    right.set_title("How often it outbids them all")
    for axes in (left, right):
        axes.set_xticks(np.arange(RULES.deals) * RULES.lots, range(1, RULES.deals + 1))
        axes.set(xlabel="deal, with a point for each lot", ylim=(0, None))
        axes.grid(axis="x", alpha=0.4)
    figure.legend(frameon=False, loc="outside lower center", ncols=3, fontsize="small")
    saved(figure, "rivals")


def variant(self_share):
    """Master, trained on at six players with another share of self-play."""
    changes = {"players": 6, "steps": 4_000_000, "learning_rate": 0.004, "entropy": 0.01, "seed": 4}
    run = {"out": FOLDER / f"self-play-{self_share:.0%}", "start_from": "master"}
    return finished(Settings(opponents=OPPONENTS, self_share=self_share, **run, **COMMON | changes))


def lead_and_weakness(policy):
    """On each measure: its lead on the champion in master's place, and what an attacker gets."""
    bot = load_bot(policy)
    field = [name for name in BUILT_INS if name != "master"]
    result = run_tournament([bot, *field], baselines=False, seed=2)
    ours, theirs = result[bot.name], result["champion"]
    tokens, wins = (
        evaluate(attacker(policy, aim), bot, matches=20_000, seed=2) for aim in ("margin", "wins")
    )
    return (
        (tokens.margin.mean, ours.margin - theirs.margin),
        (100 * (wins.win_share.mean - 1 / 6), 100 * (ours.win_share - theirs.win_share)),
    )


def trade_off():
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    both = figure.subplots(1, 2)
    for self_share in (0.0, 0.65, 1.0):
        points = lead_and_weakness(variant(self_share))
        print(self_share, np.round(points, 3).tolist(), flush=True)
        for axes, point in zip(both, points, strict=True):
            axes.scatter(*point, label=f"{self_share:.0%} self-play")
    for axes, title in zip(both, ("Margin, in tokens", "Win share, in points"), strict=True):
        axes.set(title=title, xlabel="what an attacker gains", ylabel="its lead on the champion")
        axes.set(xlim=(0, None), ylim=(0, None))
    both[0].legend(frameon=False, loc="lower right")
    saved(figure, "trade-off")


if __name__ == "__main__":
    for part in (rivals, trade_off):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
