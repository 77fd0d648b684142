"""The leaderboard in a terminal."""

import io
from dataclasses import replace

import pytest
from rich.cells import cell_len
from rich.console import Console

import made_up
from hn_cli import leaderboard
from hn_tournaments.report import wording
from hn_tournaments.results import FamilyRow, Final, Tie

LONG = [f"Introduction to Reinforcement Learning, group {n}, the last try" for n in range(10, 49)]


@pytest.fixture
def screen(monkeypatch):
    """Makes an 80×24 terminal, or a pipe, and gives a function that reads it."""

    def make(terminal=True):
        options = {"force_terminal": terminal, "color_system": None, "legacy_windows": False}
        console = Console(file=io.StringIO(), width=80, height=24, **options)
        monkeypatch.setattr(leaderboard, "out", console)
        monkeypatch.setattr(leaderboard, "err", console)
        return console.file.getvalue

    return make


@pytest.mark.parametrize("format", ["tables", "duels"])
def test_long_names_take_a_line_each_and_stay_apart(screen, format):
    read, result = screen(), made_up.result([*LONG, "大" * 60], format)
    leaderboard.show(result, {LONG[0]: 30})
    rows = read().splitlines()[4:44]
    assert [int(line.split()[0]) for line in rows] == list(range(1, 41))
    assert max(map(cell_len, rows)) <= 80
    for number, line, row in zip(range(10, 49), rows, result.leaderboard, strict=False):
        assert str(number) in line[10:].partition(f"{row.margin:+.3f} ± 0.020")[0]
    assert rows[0].endswith("up 29")


def test_the_progress_bar_is_in_view(screen):
    read = screen()
    with leaderboard.live() as progress:
        progress(lambda: replace(made_up.result(LONG), progress=0.5, finished=False))
        lines = read().splitlines()
    assert len(lines) < 24
    assert "50%" in lines[-1]


def test_a_pipe_gets_whole_names(screen):
    read = screen(terminal=False)
    leaderboard.show(made_up.result(LONG[:3], "duels"))
    assert LONG[0] in (first := read().splitlines()[3])
    assert LONG[1] in first


def test_duels_by_wins_show_the_worst_win_share(screen):
    read, result = screen(), made_up.result(["North", "East", "South"], "duels", "wins")
    leaderboard.show(result)
    assert "Worst share" in read()
    assert f"{result['North'].worst_case.win_share:.1%}" in read().splitlines()[4]


def test_what_is_said_below_the_table(screen):
    family = FamilyRow("ppo", ["North", "East"], 1.0, (0.5, 1.5), 0.17, (0.16, 0.18), ["solo"])
    final = Final(3, 320_000, 5, False, [Tie((1, 2), ["North", "East"])])
    read, result = screen(), made_up.result(["North", "East", "South"], families=[family])
    leaderboard.show(replace(result, final=final, flags=[made_up.feeds("South", "North")]))
    assert "South may be feeding North.\n  It does 1.9 worse there." in read()
    assert "+0.550" in read()
    assert "North leads on margin, but East wins most often" in read()
    assert "Places 1 to 2 are tied between North and East." in read()
    assert "+1.000 ± 0.500" in read()
    assert "Disqualified: Broken (south/bot.py): can't load" in read()
    read = screen()
    leaderboard.show(replace(result, seed=None, kept_share=0.9))
    assert "are incremental" in read()
    assert "Seed" not in read().replace("Seeds", "")


def test_the_two_leaders_are_named_only_where_they_differ():
    first = made_up.row("North", 1, 1.0, 0.20)
    assert wording.two_leaders([first, made_up.row("East", 2, 0.5, 0.19)]) is None
    assert wording.two_leaders([first, made_up.row("East", 2, 0.5, 0.20)]) is None
    assert "could be chance" in wording.two_leaders([first, made_up.row("East", 2, 0.5, 0.201)])
    assert wording.two_leaders([first, made_up.row("East", 2, 0.5, 0.25)]) == (
        "North leads on margin, but East wins most often: 25.0% against 20.0%."
    )
