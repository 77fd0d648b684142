"""An open outcry's questions reach a bot in its own process."""

import pytest

from classroom import written
from hn_env import InputError, Rules
from hn_env.play.crew import revises
from hn_env.play.opponents import resolve_one
from hn_tournaments import duel
from hn_tournaments.execution.stand_ins import StandIn

ONE_BY_ONE = """
    class Duellist(Bot):
        def bid(self, view): return view.purse // 2
        def revise(self, view, outcry):
            return view.purse if outcry.left_at.count(None) == 2 else outcry.limit
"""
IN_BATCHES = """
    import numpy as np
    class Duellist(BatchBot):
        def bid_batch(self, views): return views.purse // 2
        def revise_batch(self, views, outcries):
            return np.where((outcries.left_at < 0).sum(axis=1) == 2, views.purse, outcries.limit)
"""
STEADY = "class Steady(Bot):\n    def bid(self, view): return view.purse // 2"


def played(bot, auction="open_outcry", **options):
    return duel(bot, "random", rules=Rules(auction=auction), matches=60, seed=3, **options)


@pytest.mark.parametrize("text", [ONE_BY_ONE, IN_BATCHES], ids=["one by one", "in batches"])
def test_a_bot_revises_there_as_it_does_here(tmp_path, text):
    bot = written(tmp_path / "mine.py", text)
    apart = played(bot)
    assert (apart.faults, apart.margin) == (0, played(bot, in_process=True).margin)
    assert apart.margin != played(bot, "english", in_process=True).margin


def test_a_bot_with_no_revise_is_never_asked(tmp_path, monkeypatch):
    monkeypatch.delattr("hn_tournaments.execution.entrant_crew.EntrantCrew.revise")
    bot = written(tmp_path / "mine.py", STEADY)
    assert played(bot).margin == played(bot, "english", in_process=True).margin


def test_a_revise_with_the_wrong_arguments_is_explained(tmp_path):
    bot = written(tmp_path / "mine.py", f"{STEADY}\n    def revise(self, outcry): return 0")
    with pytest.raises(InputError, match=r"must be written `def revise\(self, view, outcry\):`"):
        played(bot)


def test_an_older_bot_may_have_a_helper_called_revise(tmp_path):
    text = """
        class Older(Bot):
            def bid(self, view): return self.revise(view.purse)
            def revise(self, guess): return guess // 2
    """
    older, steady = written(tmp_path / "older.py", text), written(tmp_path / "steady.py", STEADY)
    one, other = (played(bot, "english", in_process=True) for bot in (older, steady))
    assert (one.faults, one.margin) == (0, other.margin)


@pytest.mark.parametrize(("text", "asked"), [(STEADY, False), (ONE_BY_ONE, True)])
def test_a_stand_in_revises_only_if_its_bot_does(tmp_path, text, asked):
    (tmp_path / "tournament.toml").touch()
    stored = written(tmp_path / "submissions/north/v1/files/mine.py", text)
    stand_in = resolve_one(stored, confine=True)
    assert isinstance(stand_in, StandIn)
    assert revises(stand_in) is asked
