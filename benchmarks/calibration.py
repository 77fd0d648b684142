"""Check the statistics and the flags by simulation, for docs/reference/statistics.md and flags.md.

Usage: python benchmarks/calibration.py [round_robins] [comparisons] [luck] [parts] [finals] [flags]

All take about twenty minutes on one core. The tests run smaller versions of the same functions.
"""

import sys
from dataclasses import replace

import numpy as np
from calibration_flags import flags

from hn_agents import BUILT_INS, HEURISTICS
from hn_agents.loading.sources import Source
from hn_env import Rules, Tables
from hn_env.play.seating import seat_bots
from hn_env.seeds import stream
from hn_tournaments.entrants.intake import Entrant
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution.final import BUDGET_FACTOR
from hn_tournaments.execution.play_unit import Job, Runner, UnitBatch
from hn_tournaments.isolation.pool import WorkerSetup
from hn_tournaments.schedule.blocks import MARGIN, WIN_SHARE, Blocks
from hn_tournaments.schedule.designs import Doubling, Paired, duel_schedule, round_robin
from hn_tournaments.schedule.mending import mend
from hn_tournaments.settings import TournamentSettings
from hn_tournaments.stats.intervals import TIE, half_width
from hn_tournaments.stats.places import placings, ties
from hn_tournaments.stats.rows import leaderboard
from hn_tournaments.stats.stopping import (
    StoppingRule,
    first_two_are_compared,
    open_thresholds,
    verdict_on,
)
from hn_tournaments.stats.tally import Tally

MEASURES = ("margin", "raw_margin", "win_share")
MIXED = ["pacer", "half", "random", "hoarder", "all-in", "fair", "adaptive", "pass", "fixed"]
RUNNER = Runner(WorkerSetup("", TournamentSettings().limits))


def built_ins(names):
    return {i: Entrant(name, Snapshot(Source("built-in", name))) for i, name in enumerate(names)}


def tallies(names, settings, seed, schedule=None):
    """The tally after each unit of a run among built-ins, which may repeat. Nothing is stored."""
    everyone = np.arange(len(names))
    entrants = built_ins(names)
    schedule = schedule or round_robin(everyone, settings, seed)
    tally = Tally(len(names), settings.rules, schedule.duels)
    for unit in schedule.units(everyone):
        batch = UnitBatch(unit, stream(seed, unit.key), schedule.duels)
        tally.add(RUNNER.play(Job(batch, entrants, settings.rules)).played)
        yield tally


def rows(names, settings, seed):
    """The leaderboard's rows, in the order of `names`."""
    *_, tally = tallies(names, settings, seed)
    board = leaderboard(tally, list(map(str, range(len(names)))), {}, settings.rank_by)
    return sorted(board, key=lambda row: int(row.name))


def coverage(names, settings, runs):
    """By measure, the share of intervals that hold the truth: the mean of the other runs."""
    boards = [rows(names, settings, seed) for seed in range(runs)]
    shares = {}
    for measure in MEASURES:
        means = np.array([[getattr(row, measure) for row in board] for board in boards])
        ends = np.array([[getattr(row, f"{measure}_ci") for row in board] for board in boards])
        truth = (means.sum(axis=0) - means) / (runs - 1)
        shares[measure] = float(np.mean((ends[..., 0] <= truth) & (truth <= ends[..., 1])))
    return shares


def false_rankings(settings, runs):
    """The share of tournaments among twelve identical bots in which some rank is ruled out."""
    boards = (rows(["random"] * 12, settings, seed) for seed in range(runs))
    return np.mean([any(row.rank_range != (1, 12) for row in board) for board in boards])


def stopped(names, settings, seed, schedule, is_answered):
    """The stopping rule of a run that may stop early, and its tally where it stops."""
    rule = StoppingRule(schedule.looks(np.arange(len(names))), MARGIN)
    for tally in tallies(names, settings, seed, schedule):
        if rule.may_stop(tally, is_answered):
            break
    return rule, tally


def differences(a, b, settings, tolerance, runs):
    """The interval that ends each of many comparisons."""
    for seed in range(runs):
        question = first_two_are_compared(tolerance)
        rule, tally = stopped([a, b, *MIXED], settings, seed, Paired(settings), question)
        yield rule.ranking(tally).difference(0, 1)[1]


def true_means(names, settings, matches):
    """By entrant and measure, from one long run of the ordinary schedule. Copies are averaged."""
    *_, tally = tallies(names, replace(settings, matches=matches), 10**6)
    copies = np.array(names)[:, None] == np.array(names)
    return copies @ tally.seats.mean / copies.sum(axis=1, keepdims=True)


def fields(count, changes):
    """A league's life, as the names in it after each change, and each name's last bot.

    A third each are new versions, withdrawals and arrivals, and up to three come at once.
    """
    rng = np.random.default_rng(count)
    bots, field = [MIXED[number % len(MIXED)] for number in range(count)], list(range(count))
    history = [field]
    for kind in rng.permutation(np.arange(changes) % 3):
        some = rng.integers(1, 2 + min(2, count // 10))
        chosen = rng.choice(field, some, replace=False).tolist()
        if kind == 0:
            for number in chosen:
                bots[number] = str(rng.choice(MIXED))
        elif kind == 1:
            field = [number for number in field if number not in chosen]
        else:
            field = [*field, *range(len(bots), len(bots) + some)]
            bots += rng.choice(MIXED, some).tolist()
        history.append(field)
    return history, bots


def mended_tally(history, bots, settings, seed):
    """The plan never looks at a result, so only the blocks that are left at the end are played."""
    rules, keys = settings.rules, list(map(str, range(len(bots))))
    blocks, shape = Blocks.none(rules.players), None
    for turn, field in enumerate(history):
        plan = mend(blocks, shape, np.array(field), keys, settings, stream(seed, turn))
        blocks, shape = plan.blocks, plan.shape
    tally = Tally(len(bots), rules, plan.duels)
    for number, rows in enumerate(plan.stored):
        batch = UnitBatch(plan.unit(rows), stream(seed, "unit", number), plan.duels)
        played = RUNNER.play(Job(batch, built_ins(bots), rules)).played
        played.blocks = replace(blocks.take(rows), outcomes=played.blocks.outcomes)
        tally.add(played)
    return tally


def mended_coverage(count, settings, changes, runs):
    """After many changes: the coverage, and the margins' mean errors in units of their own noise.

    Without bias, the root mean square of the latter is about 1.
    """
    history, bots = fields(count, changes)
    field = history[-1]
    long = 4 * runs * max(settings.matches, 400)
    truth = true_means([bots[number] for number in field], settings, long)
    errors, halves = [], []
    for seed in range(runs):
        tally = mended_tally(history, bots, settings, seed)
        errors.append(tally.seats.mean[field] - truth)
        halves.append(half_width(tally.errors(), tally.seats.freedom)[field])
    held = (np.abs(errors) <= halves).mean(axis=(0, 1)).tolist()
    margins = np.array(errors)[..., MARGIN]
    bias = margins.mean(axis=0) / (margins.std(axis=0, ddof=1) / np.sqrt(runs))
    return dict(zip(MEASURES, held, strict=False)), float(np.sqrt(np.mean(bias**2)))


def final_errors(names, settings, runs, places=1, ranks=(), beats=()):
    """How often a final is wrong where it stops, and how often it stops before its budget.

    `beats` has the numbers of the baselines, which are no contenders.
    """
    everyone, labels = np.arange(len(names)), list(map(str, range(len(names))))
    rivals = list(map(str, beats))

    def is_answered(ranking):
        placed = placings(ranking, labels, set(labels) - set(rivals))
        return not (ties(placed, places) or open_thresholds(ranking, labels, placed, ranks, rivals))

    budget = BUDGET_FACTOR * max(settings.matches, 180)
    alike = len(set(names)) == 1
    truth = np.zeros(len(names)) if alike else true_means(names, settings, 100 * budget)[:, MARGIN]
    wrong = []
    for seed in range(runs):
        schedule = Doubling(everyone, settings, budget, seed)
        rule, tally = stopped(names, settings, seed, schedule, is_answered)
        ranking = rule.ranking(tally)
        halves = half_width(tally.errors(), tally.seats.freedom, rule.alpha)[:, MARGIN]
        false_order = (ranking.leads & (truth[:, None] <= truth + TIE)).any()
        missed = np.mean(abs(ranking.means - truth) > halves)
        wrong.append((false_order, missed, tally.units < rule.looks[-1]))
    kinds = ("a false order", "margin missed", "stopped early")
    return dict(zip(kinds, np.mean(wrong, axis=0).tolist(), strict=True))


def savings(hero, field, matches):
    """How many times fewer matches our margin and win share need than raw, independent ones."""
    rules = Rules()
    settings = TournamentSettings(rules, matches=matches)
    *_, tally = tallies([hero, field], settings, 1, duel_schedule(settings))
    ours = tally.errors()[0] ** 2 * tally.matches[0]
    tables = Tables(rules, 2, np.arange(matches))
    chart = np.tile([0] + [1] * (rules.players - 1), (matches, 1))
    seating = seat_bots(tables, chart, [BUILT_INS[hero], BUILT_INS[field]], 2)
    while not tables.over:
        seating.step()
    return (
        tables.raw_margins()[:, 0].var() / ours[MARGIN],
        tables.wins()[:, 0].var() / ours[WIN_SHARE],
    )


def round_robins():
    for title, names, settings, runs in (
        ("every combination, 7 entrants", MIXED[:7], TournamentSettings(matches=600), 600),
        (
            "a balanced sample, 12 entrants",
            [*HEURISTICS, *MIXED[:2]],
            TournamentSettings(matches=600),
            400,
        ),
        ("copies, 4 entrants", MIXED[:4], TournamentSettings(matches=600), 600),
        ("duels, 4 entrants", MIXED[:4], TournamentSettings(format="duels", matches=600), 500),
        ("groups, 63 entrants", MIXED * 7, TournamentSettings(matches=600), 100),
        ("groups, 198 entrants", MIXED * 22, TournamentSettings(matches=600), 20),
        ("groups, 63 entrants, long", MIXED * 7, TournamentSettings(matches=6000), 20),
    ):
        shares = ", ".join(f"{k} {v:.1%}" for k, v in coverage(names, settings, runs).items())
        print(f"Coverage, {title}, {runs} runs: {shares}", flush=True)
    for title, settings in (
        ("sample", TournamentSettings(matches=600)),
        ("duels", TournamentSettings(format="duels", matches=600)),
    ):
        print(f"Some rank ruled out, {title}, 600 runs: {false_rankings(settings, 600):.1%}")


def comparisons():
    wrong = [
        verdict_on(interval) != "no difference"
        for interval in differences("random", "random", TournamentSettings(matches=4320), 0, 500)
    ]
    print(f"Equal bots called better or worse, 500 runs: {np.mean(wrong):.1%}")
    intervals = list(differences("half", "random", TournamentSettings(matches=4320), 0.1, 500))
    long = TournamentSettings(matches=500_000)
    *_, tally = tallies(["half", "random", *MIXED], long, 10**6, Paired(long))
    truth = tally.seats.mean[0, MARGIN] - tally.seats.mean[1, MARGIN]
    missed = np.mean([not low <= truth <= high for low, high in intervals])
    print(f"Intervals that miss the true {truth:+.3f} where the test stops, 500 runs: {missed:.1%}")


def luck():
    for hero, field in (
        ("pacer", "adaptive"),
        ("adaptive", "pacer"),
        ("half", "pacer"),
        ("tactician", "pacer"),
    ):
        margin, wins = savings(hero, field, 60_000)
        print(
            f"{hero} among {field}: {margin:.0f} times fewer for margin, {wins:.1f} for win share"
        )


def parts():
    for title, count, settings, runs in (
        ("9 entrants", 9, TournamentSettings(matches=600), 100),
        ("60 entrants", 60, TournamentSettings(matches=600), 20),
        ("110 entrants, in groups", 110, TournamentSettings(matches=600), 8),
        ("duels, 5 entrants", 5, TournamentSettings(format="duels", matches=600), 60),
    ):
        shares, bias = mended_coverage(count, settings, 36, runs)
        held = ", ".join(f"{k} {v:.1%}" for k, v in shares.items())
        print(
            f"Coverage of incremental standings, {title}, {runs} runs: {held}; bias {bias:.2f}",
            flush=True,
        )


def finals():
    for title, names, terms, runs in (
        ("two equal entrants", ["random"] * 2, {}, 300),
        ("7 entrants", MIXED[:7], {"places": 7}, 150),
        ("thresholds", ["pacer", "pass", *["half"] * 4], {"ranks": [2], "beats": [5]}, 300),
    ):
        errors = final_errors(names, TournamentSettings(matches=180), runs, **terms)
        rates = ", ".join(f"{k} {v:.1%}" for k, v in errors.items())
        print(f"Finals, {title}, {runs} runs: {rates}", flush=True)


if __name__ == "__main__":
    for part in (round_robins, comparisons, luck, parts, finals, flags):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
