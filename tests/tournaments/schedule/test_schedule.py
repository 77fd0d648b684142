"""Who plays whom: counted from the schedule's own blocks."""

import zlib
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from hn_env import Rules
from hn_env.play.seating import rotate, unrotate
from hn_tournaments.schedule.blocks import Blocks
from hn_tournaments.schedule.designs import DESIGN, ONE_GROUP, round_robin
from hn_tournaments.settings import TournamentSettings


def lineups(count, design=DESIGN, **settings):
    settings = TournamentSettings(**settings)
    everyone, rng = np.arange(count), np.random.default_rng(0)
    units = list(round_robin(everyone, settings, 1, design).units(everyone))
    assert max(len(unit.members) for unit in units) <= ONE_GROUP
    nothing = Blocks.none(settings.rules.players)
    return np.concatenate([unit.plan(nothing, rng)[1].lineups for unit in units])


def meetings(tables, count, pairs=None):
    met = np.zeros((count, count))
    np.add.at(met, pairs or (tables[:, :, None], tables[:, None, :]), 1)
    return met[~np.eye(count, dtype=bool)]


@pytest.mark.parametrize("players", [3, 6, 10])
@pytest.mark.parametrize("count", [1, 2, 5, 6, 9, 13, 40, 57, 130])
@pytest.mark.parametrize("matches", [1, 2000])
def test_everyone_plays_enough_and_equally_often_in_every_seat(players, count, matches):
    tables = lineups(count, rules=Rules(players), matches=matches)
    chart = rotate(tables)
    seats = np.array([np.bincount(seat, minlength=count) for seat in chart.T])
    assert seats.min() == seats.max()
    played = Counter(entrant for table in tables.tolist() for entrant in set(table))
    assert min(played.values()) * players >= matches
    copies = [Counter(table).values() for table in tables.tolist()]
    assert all(len(each) == min(count, players) and max(each) - min(each) <= 1 for each in copies)


def test_a_small_field_plays_every_combination_equally_often():
    tables = Counter(tuple(sorted(table)) for table in lineups(12).tolist())
    assert set(tables) == set(combinations(range(12), 6))
    assert len(set(tables.values())) == 1


@pytest.mark.parametrize(("count", "spread"), [(20, 0.02), (51, 0.02), (120, 0.08)])
def test_a_sample_has_every_pair_about_equally_often_and_little_waste(count, spread):
    tables = lineups(count)
    met = meetings(tables, count)
    assert met.std() < spread * met.mean()
    assert len(tables) * 36 / count < 1.05 * TournamentSettings().matches


@pytest.mark.parametrize(
    ("design", "count", "checksum"),
    [
        *((design, 8, 1673449329) for design in (1, 2)),
        *((design, 20, 3896942144) for design in (1, 2)),
        *((design, 70, 1715664154) for design in (1, 2)),
        (1, 130, 3936900438),
        (2, 130, 1765964221),
    ],
)
def test_a_design_never_changes(design, count, checksum):
    assert zlib.crc32(lineups(count, design, matches=2000).astype("<i8").tobytes()) == checksum


def test_neighbours_vary():
    tables = lineups(8)
    next_to = meetings(tables, 8, (tables, np.roll(tables, 1, axis=1)))
    assert next_to.max() < 1.3 * next_to.min()


def test_duels_put_each_alone_among_each_other():
    tables = lineups(45, format="duels", matches=1)
    assert (tables[:, 1:] == tables[:, 1:2]).all()
    assert set(meetings(tables, 45, (tables[:, 0], tables[:, 1]))) == {2}


@pytest.mark.parametrize("count", [8, 16, 70])
def test_a_top_up_keeps_the_other_blocks_and_restores_the_balance(count):
    everyone, rng = np.arange(count), np.random.default_rng(0)
    schedule = round_robin(everyone, TournamentSettings(matches=3000), 1)
    before = {unit.key: unit.plan(Blocks.none(6), rng)[1] for unit in schedule.units(everyone)}
    tables, could_stay, stayed = [], 0, 0
    for unit in schedule.units(everyone[1:]):
        old = before.get(unit.key, Blocks.none(6))
        old = Blocks(old.lineups, old.stratum, old.replicate, np.zeros(len(old.lineups)))
        clean = old.take(np.flatnonzero((old.lineups != 0).all(axis=1)))
        kept, new = unit.plan(clean, rng)
        tables += [kept.lineups, new.lineups]
        could_stay, stayed = could_stay + len(clean.lineups), stayed + len(kept.lineups)
    tables = np.concatenate(tables)
    played = np.bincount(tables.ravel())
    assert played[0] == 0
    assert played[1:].min() == played[1:].max() >= 3000 / 6
    assert all(len(set(table)) == 6 for table in tables.tolist())
    assert stayed > 0.9 * could_stay > 0


def test_unrotate_follows_each_entrant_round_the_table():
    tables = np.array([[5, 3, 9, 1], [2, 2, 7, 0]])
    assert (unrotate(rotate(tables)) == tables).all()
