"""Draw the pictures of docs/reference/master.md.

Usage: python benchmarks/master/plots.py [rivals] [trade_off]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from training import COMMON, FOLDER, OPPONENTS, finished

from hn_agents import BUILT_INS, Master, load_bot
from hn_env import BatchBot, Rules, Tables
from hn_env.play.seating import seat_bots
from hn_tournaments import run_tournament
from hn_train import Settings, train_best_response
from hn_train.runs.folder import RunFolder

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
    folder = finished(
        Settings(opponents=OPPONENTS, self_share=self_share, **run, **COMMON | changes)
    )
    # The newest policy, since the run keeps master for as long as that wins head to head.
    file = folder / "newest.safetensors"
    file.write_bytes(RunFolder(folder).checkpoint().snapshots[-1].to_bytes())
    return file


def lead(policy):
    """On the champion, in tokens and in points, when it takes master's place in the round robin."""
    bot = load_bot(policy)
    field = [name for name in BUILT_INS if name != "master"]
    result = run_tournament([bot, *field], baselines=False, seed=2)
    ours, theirs = result[bot.name], result["champion"]
    return ours.margin - theirs.margin, 100 * (ours.win_share - theirs.win_share)


def weakness(policy, objective):
    """What `hn exploit` gains at its defaults, in tokens or in points."""
    score = train_best_response(policy, objective=objective, seed=2).score
    return score.margin.mean if objective == "margin" else 100 * (score.win_share.mean - 1 / 6)


def trade_off():
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    both = figure.subplots(1, 2)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        none, only = pool.map(variant, (0.0, 1.0))
        policies = {"no self-play": none, "master: 65% self-play": "master", "only self-play": only}
        attacks = [pool.map(weakness, [each] * 2, ("margin", "wins")) for each in policies.values()]
        for (label, policy), gains in zip(policies.items(), attacks, strict=True):
            points = list(zip(gains, lead(policy), strict=True))
            print(label, np.round(points, 3).tolist(), flush=True)
            for axes, point in zip(both, points, strict=True):
                axes.scatter(*point, label=label)
    for axes, title in zip(both, ("Margin, in tokens", "Win share, in points"), strict=True):
        axes.set(title=title, xlabel="what an attacker gains", ylabel="its lead on the champion")
        axes.update_datalim([(0, 0)])
    figure.legend(
        *both[0].get_legend_handles_labels(), frameon=False, loc="outside lower center", ncols=3
    )
    saved(figure, "trade-off")


if __name__ == "__main__":
    for part in (rivals, trade_off):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
