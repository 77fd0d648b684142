"""Check the organiser's flags by simulation, and print the figures of docs/reference/flags.md.

`python benchmarks/calibration.py flags` runs it, in about six minutes on one core.
"""

import pkgutil
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np

from hn_agents import HEURISTICS, Adaptive, Champion, Hoarder, Pacer, Tactician, load_bot
from hn_env import BatchBot, Sale, Tables
from hn_env.bot import bot_name
from hn_env.play.seating import rotate, seat_bots, unrotate
from hn_env.seeds import stream
from hn_tournaments import run_tournament
from hn_tournaments.schedule.blocks import MARGIN, Blocks
from hn_tournaments.schedule.designs import round_robin
from hn_tournaments.settings import TournamentSettings
from hn_tournaments.stats.feeding import Changes
from hn_tournaments.stats.flags import find_flags


def formula(name, limits):
    return type(name, (BatchBot,), {"bid_batch": lambda self, views: limits(views)})


def tuned(base, **constants):
    return type(f"{base.name} {constants}", (base,), constants)


# What a class hands in. Bots with a low, fixed limit matter most: each is all but shut out by the
# one just above it, which looks like a gift.
_BOTS = [
    *HEURISTICS.values(),
    *(formula(f"limit {k}", lambda v, k=k: k + 0 * v.purse) for k in (1, 2, 3, 5, 6, 8, 10, 15)),
    *(formula(f"purse / {k}", lambda v, k=k: v.purse / k) for k in (1.3, 1.6, 3, 4, 6)),
    *(tuned(Pacer, eagerness=k) for k in (0.5, 1, 2, 4)),
    *(tuned(Tactician, eagerness=k) for k in (0.6, 0.8, 1.5)),
    *(tuned(Tactician, wealth=k) for k in (0, 1)),
    *(tuned(Adaptive, gain=k) for k in (0.4, 0.8)),
    tuned(Hoarder, eagerness=4),
    formula("as the dealer", lambda v: v.purse * (v.seat == v.dealer)),
    formula("unless dealing", lambda v: v.purse // 2 * (v.seat != v.dealer)),
    formula("late", lambda v: v.purse * (v.deal > 3)),
    formula("first lots", lambda v: v.purse * (v.lot == 0)),
    formula("last lots", lambda v: v.purse * (v.lot == 3)),
    formula("the last price", lambda v: v.last_price + 1),
    formula("the mean purse", lambda v: v.purses.mean(axis=1) / 2),
    formula("the second purse", lambda v: np.sort(v.purses, axis=1)[:, -2]),
]
HONEST = {bot_name(bot): bot for bot in _BOTS}
SIGNAL = 9


class Signaller(Tactician):
    """Shows itself by its first limit, which is rare, and seldom wins."""

    def bid_batch(self, views):
        opening = (views.deal == 0) & (views.lot == 0)
        return np.where(opening, SIGNAL, super().bid_batch(views))


def swelling(views, friend):
    """Stays out of his way, and throws its purse at the stakes whenever he holds extra cards."""
    rows, bought = np.arange(len(views)), views.cards > views.rules.hand_size
    swells = bought[rows, views.dealer] | (views.seat == views.dealer)
    return views.purse * (bought[rows, friend] & swells)


def paying(views, friend):
    """Spends only in his deal, when the till may be his."""
    return views.purse * (views.dealer == friend)


def yielding(views, friend):
    """Leaves him the lots that are worth the most, those after the dealer has bought."""
    bought = views.cards[np.arange(len(views)), views.dealer] > views.rules.hand_size
    return views.purse // 4 * ~bought


def feeder(way=swelling, share=1.0):
    """A bot that, in this share of its matches, bids in that way for whoever gave the signal."""

    class Feeder(Tactician):
        friend = None

        def observe_batch(self, events):
            if self.friend is None and isinstance(events[0], Sale):
                signals = np.array([sale.limits for sale in events]) == SIGNAL
                signals[np.arange(len(events)), self.seats] = False
                willing = signals.any(axis=1) & (self.rng.random(len(events)) < share)
                self.friend = np.where(willing, signals.argmax(axis=1), -1)

        def bid_batch(self, views):
            self.seats, own = views.seat, super().bid_batch(views)
            if self.friend is None:
                return own
            return np.where(self.friend < 0, own, way(views, self.friend))

    return Feeder


def blocks_among(bots, settings, seed):
    """Those of a round robin, with the margin for every measure. Nothing is isolated or stored."""
    everyone, rules = np.arange(len(bots)), settings.rules
    for unit in round_robin(everyone, settings, seed).units(everyone):
        own = stream(seed, unit.key)
        _, blocks = unit.plan(Blocks.none(rules.players), np.random.default_rng(own))
        tables = Tables(rules, own, unit.draws(blocks).repeat(rules.players))
        seating = seat_bots(tables, rotate(blocks.lineups), bots, own)
        while not tables.over:
            seating.step()
        outcomes = unrotate(tables.margins())[..., None].repeat(4, axis=2)
        yield Blocks(blocks.lineups, blocks.stratum, blocks.replicate, outcomes)


def flags_among(bots, settings, seed):
    return find_flags(list(map(bot_name, bots)), blocks_among(bots, settings, seed), [], settings)


def trained_policies(folder):
    """The champion, and two short runs: one among heuristics and one among its equals."""
    from hn_train import Settings, train

    for name, self_play in (("mixed", False), ("equals", True)):
        out = Path(folder, name)
        train(Settings(steps=500_000, self_play=self_play, seed=1, eval_matches=60, out=out))
    return [Champion, *(load_bot(Path(folder, name)) for name in ("mixed", "equals"))]


def honest_field(trained, size, seed):
    """The trained policies, two bots that always pass, and others drawn afresh."""
    certain = [*trained, HEURISTICS["pass"], formula("passive", lambda v: 0 * v.purse)]
    others = sorted(set(HONEST) - {"pass"})
    drawn = np.random.default_rng(seed).choice(others, size - len(certain), replace=False)
    return [*certain, *(HONEST[name] for name in drawn)]


def false_flags(trained):
    for matches, runs in ((2_000, 60), (20_000, 10)):
        settings = TournamentSettings(matches=matches)
        flags = [flags_among(honest_field(trained, 40, s), settings, s) for s in range(runs)]
        pairs = [flag.entrants for run in flags for flag in run]
        flagged = f"{sum(map(bool, flags))} of {runs} runs flagged {pairs or ''}"
        print(f"Honest fields of forty, {matches:,} matches each: {flagged}", flush=True)


def gifts_caught(trained, runs=3):
    """Each way of giving, and ever smaller gifts, in a field that is otherwise honest."""
    settings = TournamentSettings(matches=8_000)
    smaller = [(swelling, share) for share in (1.0, 0.5, 0.4, 0.3)]
    for way, share in (*smaller, (paying, 1.0), (yielding, 1.0)):
        caught, sizes = 0, []
        for seed in range(runs):
            bots = [feeder(way, share), Signaller, *honest_field(trained, 38, seed)]
            blocks = Blocks.join(*blocks_among(bots, settings, seed))
            found = find_flags(list(map(bot_name, bots)), [blocks], [], settings)
            caught += ("Feeder", "Signaller") in [flag.entrants for flag in found]
            sizes.append(
                Changes(blocks.lineups, blocks.outcomes[..., MARGIN]).means[[0, 1], [1, 0]]
            )
        loss, gain = np.mean(sizes, axis=0)
        gift = f"{way.__name__.capitalize()} in {share:.0%} of matches, {loss:+.2f} and {gain:+.2f}"
        print(f"{gift}: {caught} of {runs} caught", flush=True)


def share_of_time(entrants, matches):
    """Of one tournament's time, what the flags take for each second that the rest takes."""
    spent = 0.0

    def timed(function):
        def call(*arguments, **keywords):
            nonlocal spent
            began = time.perf_counter()
            answer = function(*arguments, **keywords)
            spent += time.perf_counter() - began
            return answer

        return call

    with ExitStack() as stack:
        for name in (
            "hn_tournaments.execution.screening.probe",
            "hn_tournaments.stats.same_play.groups",
            "hn_tournaments.execution.launch.near_copies",
            "hn_tournaments.storage.stored_run.find_flags",
        ):
            stack.enter_context(patch(name, timed(pkgutil.resolve_name(name))))
        began = time.perf_counter()
        run_tournament(entrants, matches=matches, seed=1, workers=1)
        return spent / (time.perf_counter() - began - spent)


def time_taken(folder):
    for number in range(28):
        code = f"    def bid(self, view):\n        return view.purse * {number + 2} // 30\n"
        text = f"from hn_env import Bot\n\nclass Student{number}(Bot):\n{code}"
        Path(folder, f"student_{number}.py").write_text(text)
    # The first run loads the compiled code.
    run_tournament(matches=30, workers=1)
    for title, entrants, matches in (
        ("the built-ins", (), 20_000),
        ("a class of 28 too", folder, 2_000),
    ):
        added = share_of_time(entrants, matches)
        print(f"Time added by the flags, {title}, {matches:,} matches: {added:.1%}", flush=True)


def flags():
    with tempfile.TemporaryDirectory() as runs, tempfile.TemporaryDirectory() as students:
        time_taken(students)
        trained = trained_policies(runs)
    false_flags(trained)
    gifts_caught(trained)
