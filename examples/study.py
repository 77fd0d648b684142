"""A small study: does looking ahead make a better bidder than PPO?

It trains both methods over three seeds, ranks them, tests the difference, attacks the better one,
and asks which survives in a population. That takes five to ten minutes on two cores.

Usage: python study.py [FOLDER] [SCALE]. A SCALE below 1 shrinks every budget, for a quick try.
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure
from scipy.stats import ttest_ind

from hn_agents import load_bot
from hn_tournaments import evolve, run_tournament
from hn_train import Settings, train_best_response, train_seeds

FOLDER = Path(sys.argv[1] if len(sys.argv) > 1 else "runs/study")
SCALE = float(sys.argv[2]) if len(sys.argv) > 2 else 1.0
SEEDS = 3
# About the same CPU time for each.
METHODS = {"ppo": 6_000_000, "lookahead": 3_000_000}
RIVALS = ["tactician", "adaptive", "pacer", "all-in", "half", "hoarder"]


def scaled(budget):
    return max(1, round(budget * SCALE))


def train_methods():
    """Both play for margin and wins, and see the same, so that only the learner differs."""
    shared = {"objective": "both", "history": True, "crowd": 0.3, "eval_matches": scaled(6_000)}
    for algo, steps in METHODS.items():
        settings = Settings(out=FOLDER / algo, algo=algo, steps=scaled(steps), seed=1, **shared)
        family = train_seeds(settings, SEEDS, overwrite=True)
        print(f"Trained {algo}. Its curves are in {family.folder / 'curve.png'}")


def rank():
    """A folder of seeds enters as a family, whose interval counts the spread between them."""
    entrants = [*(FOLDER / algo for algo in METHODS), *RIVALS]
    options = {"baselines": False, "matches": scaled(20_000), "seed": 2, "overwrite": True}
    result = run_tournament(entrants, out=FOLDER / "tournament", **options)
    for family in result.families:
        low, high = family.margin_ci
        print(f"{family.name}: {family.margin:+.2f} ({low:+.2f} to {high:+.2f}), ", end="")
        print(f"wins {family.win_share:.1%}, surely beats {family.beats or 'neither'}")
    return result


def test_difference(result):
    """The unit is a training run, and not a match."""
    for measure in ("margin", "win_share"):
        first, second = (
            [getattr(result[name], measure) for name in family.members]
            for family in result.families
        )
        test = ttest_ind(first, second, equal_var=False)
        low, high = test.confidence_interval()
        lead = f"{result.families[0].name}'s lead in {measure}"
        print(f"{lead}: {low:+.3f} to {high:+.3f}, p = {test.pvalue:.2g} by Welch")


def middle_seed(result, family):
    """The best seed would flatter its method."""
    members = sorted(family.members, key=lambda name: result[name].margin)
    bot = load_bot(FOLDER / members[len(members) // 2])
    bot.name = family.name
    return bot


def attack(bot):
    budget = {"steps": scaled(2_000_000), "matches": scaled(20_000)}
    margin = train_best_response(bot, seed=3, **budget).score.margin
    print(f"An attacker takes {margin.mean:.2f} ± {margin.error:.2f} a match from {bot.name}")


def survive(bots):
    options = {"baselines": False, "matches": scaled(3_000), "seed": 4, "overwrite": True}
    evolution = evolve([*bots, "tactician", "all-in"], out=FOLDER / "evolution", **options)
    for name, share in zip(evolution.names, evolution.shares, strict=True):
        print(f"{name} holds the population {share:.0%} of the time")
    return evolution


def draw(result, evolution):
    figure = Figure(figsize=(10, 4), layout="constrained")
    runs, shares = figure.subplots(1, 2)
    for family in result.families:
        rows = [result[name] for name in family.members]
        style = {"label": family.name, "color": f"C{evolution.names.index(family.name)}"}
        runs.scatter([r.margin for r in rows], [100 * r.win_share for r in rows], **style)
    runs.set(xlabel="margin", ylabel="win share, %", title="Each seed in the round robin")
    strengths = [10 ** (power / 10) for power in range(-30, 11)]
    shares.semilogx(strengths, [evolution.shares_at(s) for s in strengths], label=evolution.names)
    shares.set(xlabel="strength of selection", ylabel="long-run share", title="Who survives")
    runs.legend()
    shares.legend()
    figure.savefig(FOLDER / "study.png", dpi=150)
    print(f"The figures are in {FOLDER / 'study.png'}")


if __name__ == "__main__":
    train_methods()
    standings = rank()
    test_difference(standings)
    typical = [middle_seed(standings, family) for family in standings.families]
    attack(typical[0])
    draw(standings, survive(typical))
