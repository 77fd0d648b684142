"""A run that is told to stop or to drop an entrant, and one whose worker meets an error of ours."""

from dataclasses import replace

import pytest

from classroom import after, bot_file
from hn_env import Rules
from hn_tournaments import Limits, load_result
from hn_tournaments.execution import executors
from hn_tournaments.execution.incremental import update_standings
from hn_tournaments.execution.launch import start
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.faults import CancelledRunError
from hn_tournaments.settings import Execution, TournamentSettings

# The sleeper is within these for good, so only an interruption can end its unit.
PATIENT = Limits(hang_seconds=1e6, cpu_seconds=1e6)
SETTINGS = TournamentSettings(Rules(3, deals=1), matches=3_000, limits=PATIENT)
BUILT_INS = ["half", "pacer", "fair", "random"]


def field_with_a_sleeper(workspace, folder, order):
    """It passes its screening and its probes. Once it sleeps, `order` is given."""
    asleep = folder / "asleep"
    sleep = f"open({str(asleep)!r}, 'w').close(); __import__('time').sleep(1e5)"
    (sleeper,) = workspace.intake.one(bot_file(folder / "sleeper.py", **after(3_500, sleep)))
    workspace.watch(lambda: asleep.exists() and order())
    return [*workspace.intake.many(BUILT_INS, False), replace(sleeper, name="sleeper")]


def test_a_run_stops_inside_a_unit_and_blames_nobody(tmp_path):
    with Workspace(Execution(workers=1)) as workspace:
        entries = field_with_a_sleeper(workspace, tmp_path, workspace.stop)
        with pytest.raises(CancelledRunError):
            start(workspace, entries, SETTINGS, 1, tmp_path / "out")
    stored = load_result(tmp_path / "out")
    assert not stored.finished
    assert {row.status for row in stored.leaderboard} == {"ok"}


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_run_goes_on_without_a_dropped_entrant(workers, tmp_path, monkeypatch):
    monkeypatch.setattr(executors, "FEW_TASKS", 0)
    settings = replace(SETTINGS, matches=3_000 * workers)
    with Workspace(Execution(workers)) as workspace:
        entries = field_with_a_sleeper(workspace, tmp_path, lambda: workspace.drop("sleeper"))
        result = start(workspace, entries, settings, 1, tmp_path / "out", arguments=["class"])
    assert {row.name for row in result.leaderboard} == set(BUILT_INS)
    assert min(row.matches for row in result.leaderboard) >= settings.matches
    assert sum(row.margin for row in result.leaderboard) == pytest.approx(0, abs=1e-9)
    assert (result.command, result.first_faults, result.sources) == (None, {}, {})
    assert load_result(tmp_path / "out") == result


def test_one_dropped_from_incremental_standings_costs_the_others_nothing_and_may_return(tmp_path):
    out, small = tmp_path / "out", replace(SETTINGS, matches=1)

    def update(settings, drop):
        with Workspace(Execution(in_process=True)) as workspace:
            *entries, last = workspace.intake.many([*BUILT_INS, "hoarder"], False)
            entries.append(replace(last, name="north"))
            progress = (lambda standings: workspace.drop("north")) if drop else None
            return update_standings(workspace, entries, settings, out, out, progress)

    assert {row.name for row in update(small, drop=True).leaderboard} == set(BUILT_INS)
    back = update(small, drop=False)
    assert back["north"].rank
    assert back.kept_share > 0.3


def test_an_error_of_ours_in_a_worker_shows_as_itself():
    with Workspace(Execution(workers=2)) as workspace:
        executor = workspace.executor([], Limits())
        # A runner has no length.
        with pytest.raises(TypeError, match="has no len") as raised:
            list(executor.map(len, [()], count=6))
    assert "Traceback" in raised.value.__notes__[0]
