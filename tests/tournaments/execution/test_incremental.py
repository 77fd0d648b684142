"""Incremental standings: what is kept, what is played again, and that the two add up."""

import random
from collections import Counter
from contextlib import closing
from dataclasses import replace
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from calibration import mended_coverage

from classroom import after, bot_file
from hn_env import InputError, Rules, seeds
from hn_tournaments import load_result, run_tournament
from hn_tournaments.execution import play_unit
from hn_tournaments.execution.incremental import update_standings
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.schedule.blocks import Blocks
from hn_tournaments.schedule.mending import mend
from hn_tournaments.settings import Execution, TournamentSettings
from hn_tournaments.storage.sqlite import FILE_NAME, Store
from hn_tournaments.storage.stored_run import StoredRun

SETTINGS = TournamentSettings(Rules(3, deals=2), matches=200)
BUILT_INS = ["half", "random", "pacer", "fair", "hoarder", "all-in"]


class League:
    """Bots by name, each in a file of its own, among some built-ins."""

    def __init__(self, folder):
        self.folder, self.out, self.names = folder, folder / "league", set()
        for name, limit in (("north", 1), ("south", 2), ("east", 3)):
            self.enter(name, f"return {limit}")

    def enter(self, name, body):
        bot_file(self.folder / f"{name}.py", body, top=f"print('{name} loads')")
        self.names.add(name)

    def update(self, settings=SETTINGS, progress=None, built_ins=BUILT_INS, in_process=True):
        with Workspace(Execution(workers=1, in_process=in_process)) as workspace:
            entries = workspace.intake.many(built_ins, False)
            for name in self.names:
                (entry,) = workspace.intake.one(self.folder / f"{name}.py")
                entries.append(replace(entry, name=name))
            return update_standings(workspace, entries, settings, self.out, self.out, progress)

    def blocks(self):
        """Each block as its names and outcomes."""
        with closing(Store.open(self.out)) as store:
            record = StoredRun(store)
            return Counter(
                (tuple(record.names[number] for number in lineup), outcomes.tobytes())
                for blocks in record.blocks()
                for lineup, outcomes in zip(blocks.lineups, blocks.outcomes, strict=True)
            )


@pytest.fixture
def league(tmp_path, monkeypatch):
    monkeypatch.setattr(seeds, "secrets", SimpleNamespace(randbits=random.Random(0).getrandbits))
    return League(tmp_path)


@pytest.fixture
def jobs(monkeypatch):
    """Every job that is played from here on."""
    seen, play = [], play_unit.Runner.play
    monkeypatch.setattr(play_unit.Runner, "play", lambda r, job: seen.append(job) or play(r, job))
    return seen


def assert_balanced(result, settings=SETTINGS):
    ranked = [row for row in result.leaderboard if row.rank]
    assert len({row.matches for row in ranked}) == 1
    assert ranked[0].matches >= settings.matches
    if settings.format == "tables":
        assert sum(row.margin for row in ranked) == pytest.approx(0, abs=1e-9)


def test_a_new_version_replays_its_own_blocks_and_no_others(league, jobs):
    first = league.update()
    before, earlier_jobs = league.blocks(), len(jobs)
    league.enter("north", "return 0")
    second = league.update()
    now = league.blocks()
    assert (first.kept_share, second.kept_share) == (0, pytest.approx(1 - 3 / 9))
    assert all(now[block] == count for block, count in before.items() if "north" not in block[0])
    assert_balanced(second)
    assert second["north"].margin < first["north"].margin
    assert {habit.cards for habit in second.habits if habit.name == "north"} == {0}
    assert {e.name for job in jobs[earlier_jobs:] if job.trial for e in job.entrants.values()} & (
        league.names
    ) == {"north"}
    assert load_result(league.out) == second


def test_no_draw_is_shown_or_used_again(league, jobs):
    league.update()
    league.enter("north", "return 0")
    result = league.update()
    used = [job.batch.seed for job in jobs if not job.trial]
    assert len(set(used)) == len(used)
    assert (result.seed, result.command, result.to_dict()["in_parts"]) == (None, None, True)
    with closing(Store.open(league.out)) as store, store.reading():
        assert store.facts()["seed"] is None
    assert "north" in result.sample.names
    counted = sum(len(j.batch.unit.lineups) for j in jobs if not (j.trial or j.batch.names))
    assert counted == pytest.approx(league.blocks().total() * (2 - result.kept_share))


@pytest.mark.parametrize("format", ["tables", "duels"])
def test_arrivals_and_withdrawals_keep_most_and_restore_the_balance(league, format):
    settings = replace(SETTINGS, format=format)
    league.update(settings)
    for change in (lambda: league.enter("west", "return 4"), lambda: league.names.remove("east")):
        before = league.blocks()
        change()
        result = league.update(settings)
        assert {row.name for row in result.leaderboard} == {*BUILT_INS, *league.names}
        assert_balanced(result, settings)
        now = league.blocks()
        assert 0.6 < result.kept_share <= (before & now).total() / now.total() + 1e-9


def test_nothing_is_played_when_nothing_has_changed(league, jobs):
    first = league.update()
    jobs.clear()
    again = league.update(replace(SETTINGS, rank_by="wins"))
    assert not jobs
    assert again.kept_share == 1
    assert (again["half"].margin_ci, again.bids) == (first["half"].margin_ci, first.bids)
    assert again.sample.to_dict() == first.sample.to_dict()


def test_a_field_may_shrink_below_a_table_and_grow_again(league):
    for names in (["north"], ["north", "south"], ["north", "south", "east"], ["east"]):
        league.names = set(names)
        result = league.update(built_ins=[])
        assert {row.name for row in result.leaderboard if row.rank} == set(names)
        assert_balanced(result)


def test_nothing_is_kept_from_other_terms_a_shown_seed_or_a_damaged_store(league):
    league.update()
    assert league.update(replace(SETTINGS, rules=Rules(3, deals=1))).kept_share == 0
    run_tournament(
        BUILT_INS,
        baselines=False,
        rules=SETTINGS.rules,
        matches=200,
        out=league.out,
        overwrite=True,
    )
    assert league.update().kept_share == 0
    store = league.out / FILE_NAME
    store.write_bytes(store.read_bytes()[:-1000])
    assert league.update().kept_share == 0


def test_one_who_goes_out_in_play_stays_out_until_it_changes(league):
    # It passes the screening, which is shorter.
    settings = replace(SETTINGS, matches=3000)
    league.update(settings, in_process=False)
    bot_file(league.folder / "north.py", **after(5000, "raise SystemExit"))
    result = league.update(settings, in_process=False)
    assert result["north"].status == "disqualified"
    assert 0.6 < result.kept_share < 1
    assert_balanced(result, settings)
    assert "south loads" in result.logs["south"]
    assert league.update(settings)["north"].reason == result["north"].reason
    league.enter("north", "return 1")
    assert league.update(settings)["north"].rank


def test_everyone_may_be_out(league):
    for name in list(league.names):
        league.enter(name, "return 1 / 0")
    assert {row.status for row in league.update(built_ins=[]).leaderboard} == {"disqualified"}
    league.enter("north", "return 1")
    assert league.update(built_ins=[])["north"].rank == 1


def test_an_interrupted_update_leaves_the_earlier_standings(league):
    first, seen = league.update(), []

    def stop(standings):
        seen.append(standings())
        raise KeyboardInterrupt

    league.enter("north", "return 0")
    with pytest.raises(KeyboardInterrupt):
        league.update(progress=stop)
    assert not seen[0].finished
    assert seen[0]["north"].margin < first["north"].margin
    assert load_result(league.out) == first
    assert [path.name for path in league.out.iterdir()] == [FILE_NAME]


def test_a_copy_of_an_unchanged_entrant_is_flagged(league):
    league.update()
    league.enter("west", "return 3")
    assert ("east", "west") in [flag.entrants for flag in league.update().flags]


def test_too_many_blocks_are_refused_before_any_is_played(league):
    with pytest.raises(InputError, match="incremental = false"):
        league.update(replace(SETTINGS, matches=10**7))


def mended(fields, settings, seed):
    keys = [str(number) for number in range(max(map(max, fields)) + 1)]
    blocks, shape = Blocks.none(settings.rules.players), None
    for turn, field in enumerate(fields):
        plan = mend(blocks, shape, np.array(field), keys, settings, 100 * seed + turn)
        blocks, shape, played = plan.blocks, plan.shape, len(plan.unplayed)
        blocks.outcomes[:] = 0
    return plan, played


def test_several_newcomers_at_once_meet_the_others_as_often_as_each_other():
    fields = [range(20), range(28), range(3, 28), range(5, 31)]
    plan, _ = mended(fields, TournamentSettings(), 0)
    met = Counter(
        pair for row in plan.blocks.lineups.tolist() for pair in combinations(sorted(row), 2)
    )
    assert set(met) == set(combinations(fields[-1], 2))
    assert max(met.values()) < 1.1 * min(met.values())


def test_a_large_field_plays_in_groups_and_a_newcomer_costs_only_its_own_blocks():
    plan, played = mended([range(200), range(201)], TournamentSettings(matches=600), 0)
    assert len(set(np.bincount(plan.blocks.lineups.ravel()))) == 1
    assert played < 1.1 * (plan.blocks.lineups == 200).sum()
    plan.blocks.outcomes[:] = np.nan
    assert max(len(unit.members) for unit in plan.units(np.arange(201))) < 100


def test_intervals_cover_the_truth_after_many_changes():
    shares, _ = mended_coverage(
        9, TournamentSettings(Rules(deals=2), matches=1), changes=12, runs=40
    )
    assert all(0.91 <= share <= 0.985 for share in shares.values()), shares
