"""Putting the same positions to every entrant, to tell which of them play alike."""

from collections.abc import Callable
from functools import lru_cache
from math import ceil

import numpy as np

from hn_agents import AllIn
from hn_env import Rules, Tables
from hn_env.play.crew import Crew, LocalCrew
from hn_env.play.seating import OUTSIDE, Seating
from hn_env.seeds import stream
from hn_env.view import Ints
from hn_tournaments.entrants.intake import Entrant
from hn_tournaments.execution.play_unit import Runner
from hn_tournaments.stats.same_play import Probe

POSITIONS = 1_200
# A long match is cut short, so that the positions come from no fewer matches than this.
MIN_MATCHES = 10


@lru_cache(maxsize=1)
def _script(rules: Rules) -> Ints:
    """By lot, match and seat, the limits that are really bid, in thousandths of the purse."""
    lots = min(rules.deals * rules.lots, POSITIONS // MIN_MATCHES)
    shape = lots, ceil(POSITIONS / lots), rules.players
    # The legacy generator never changes, and a league compares probes that were made months apart.
    rng = np.random.RandomState(0)
    # Timid tables and wild ones, with some passing.
    temper = rng.uniform(200, 1_200, (shape[1], 1))
    return np.asarray(temper * rng.uniform(-0.2, 1, shape).clip(0), np.int64)


def bids_of(hire: Callable[[int, int], Crew], rules: Rules) -> Ints:
    """The entrant sits in on scripted matches. It hears all, but its answers change nothing."""
    script = _script(rules)
    tables = Tables(rules, 0, np.arange(script.shape[1]))
    mine = np.arange(rules.players) == tables.blocks[:, None] % rules.players
    seating = Seating(tables, np.where(mine, 0, OUTSIDE), hire)
    bids = []
    for shares in script:
        while not tables.selling:
            if rules.add_proceeds == "ask":
                seating.additions()
                tables.settle(tables.state["till"] * (tables.blocks % 2))
            else:
                tables.settle()
            seating.announce()
        purses = tables.state["purses"][:, : rules.players]
        # With next to nothing in the purse, all bots bid alike.
        telling = purses[mine] > min(3, rules.purse - 1)
        scripted = purses * shares // 1_000
        limits = np.where(mine, np.minimum(seating.limits(), purses), scripted)
        if rules.auction_format.aloud:
            # Two bots may open alike, and then go on quite differently.
            tables.open_bidding(limits)
            limits = seating.final_limits()
        bids.append(limits[mine][telling])
        tables.sell(scripted)
        seating.announce()
    return np.concatenate(bids)


@lru_cache(maxsize=1)
def purses(rules: Rules) -> Ints:
    """The entrant's purse in each position."""
    return bids_of(lambda _, size: LocalCrew(AllIn, rules, size, 0), rules)


def probe(runner: Runner, entrant: Entrant, rules: Rules) -> Probe | None:
    """The entrant's limits on positions that depend on the rules alone. None if it breaks."""
    snapshot = entrant.snapshot
    rows = []
    for turn in range(2):
        # Its own seeds, since two policies that shared their draws would seem more alike.
        seed = stream(turn, snapshot.source.trail[-1], snapshot.digest, entrant.index)
        outcome = runner.conduct({0: entrant}, rules, seed, lambda hire: bids_of(hire, rules))
        if outcome.played is None:
            return None
        rows.append(outcome.played)
    return np.array(rows, np.min_scalar_type(max(row.max(initial=0) for row in rows)))
