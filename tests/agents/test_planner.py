"""The built-in that works out its rivals and simulates."""

import ast
from pathlib import Path

import numpy as np
import pytest

import hn_env
from blocks import play_blocks
from classroom import needs_bubblewrap, written
from hn_agents import BUILT_INS, Half, Pass, Planner, Tactician, load_bot, planning
from hn_agents.planning.beliefs import repertoire
from hn_env import BatchBot, Bot, InputError, Rules, Tables, record_match
from hn_env.auctions import AUCTIONS
from hn_env.play.seating import seat_bots, unrotate
from hn_tournaments import Limits, duel

QUICK = Planner(effort=0.15)


class Share(BatchBot):
    """None of the planner's formulas is exactly this."""

    def bid_batch(self, views):
        return views.purse * 0.43


def margins(bot, rival, rules, blocks):
    return unrotate(play_blocks([bot] + [rival] * (rules.players - 1), rules, blocks, 1).margins())


def test_it_is_a_built_in_but_no_baseline():
    assert load_bot("planner") is Planner
    assert Planner not in BUILT_INS.values()


def test_it_uses_only_public_names_of_the_game():
    for file in Path(planning.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("hn_env"):
                assert node.module == "hn_env"
                assert {alias.name for alias in node.names} <= set(hn_env.__all__)
            if isinstance(node, ast.Attribute) and node.attr.startswith("_"):
                assert node.value.id == "self"


@pytest.mark.parametrize("auction", AUCTIONS)
def test_it_learns_what_its_rivals_bid(auction):
    tables = Tables(Rules(auction=auction, purse=100, deals=4), 0, range(8))
    seating = seat_bots(tables, np.tile([0, 1, 1, 1, 1, 1], (8, 1)), [QUICK, Share], 0)
    while tables.deal < 3:
        seating.step()
    views, (formulas, prior, _) = tables.views(np.arange(8) * 6), repertoire("winnings")
    limits = np.minimum(formulas.limits(views), views.purses[:, :, None])
    misses = np.abs(limits - views.purses[:, :, None] * 0.43)[:, 1:]
    learned = (misses * seating.crews[0][0].bots[0]._beliefs[:, 1:]).sum(axis=2).mean()
    shown = tables.rules.auction_format.losers_shown
    assert learned < (misses @ prior).mean() * (0.15 if shown else 0.75)


@pytest.mark.parametrize(
    ("auction", "blocks"),
    [("first_price", 16), ("all_pay", 16), pytest.param("english", 160, marks=pytest.mark.slow)],
)
def test_it_beats_the_tactician_among_plain_bots(auction, blocks):
    rules = Rules(auction=auction, deals=4)
    gains = (margins(QUICK, Share, rules, blocks) - margins(Tactician, Share, rules, blocks))[:, 0]
    assert gains.mean() > 2 * gains.std() / len(gains) ** 0.5


def test_it_loses_nothing_at_the_equilibrium_of_cash():
    assert margins(QUICK, Tactician, Rules.preset("cash", deals=2), 2)[:, 0].mean() > -0.05


def last_till(scores):
    """The dealer holds more cards than the others, and may add 60 chips to the last stakes."""
    rules = Rules(players=3, deals=2, add_proceeds="ask")
    view = Tables(rules, 0).views()[0]
    view = view._replace(dealer=0, deal=1, lot=1, till=60, cards=(18, 17, 17), scores=scores)
    return hn_env.Views.of(view)


def test_playing_for_wins_it_gambles_when_behind_and_not_when_ahead():
    ahead, behind = last_till((24, 0, 0)), last_till((0, 24, 0))
    assert [Planner().add_to_stakes_batch(views)[0] for views in (ahead, behind)] == [60, 60]
    for objective in ("wins", "both"):
        bot = Planner(objective)
        assert bot.add_to_stakes_batch(behind)[0] == 60
    assert Planner("wins").add_to_stakes_batch(ahead)[0] == 0


def test_a_subclass_may_set_the_objective_and_ask_one_view_at_a_time():
    class Mine(Planner):
        objective, effort = "both", 0.05

        def bid(self, view):
            return super().bid(view)

    replay = record_match([Mine, Half, Pass], Rules(players=3), 0)
    assert any(deal.lots[0].limits[0] for deal in replay.deals)


def test_held_inside_a_plain_bot_it_plays_as_it_does_alone():
    class Holder(Bot):
        def __init__(self):
            self.planner = Planner(effort=0.05)
            self.planner.rng = self.rng

        def bid(self, view):
            return self.planner.bid(view)

        def observe(self, event):
            self.planner.observe(event)

    held, alone = (
        record_match([bot, Half, Pass, Half, Half], Rules(players=5), 0).deals
        for bot in (Holder, Planner(effort=0.05))
    )
    assert held == alone


@needs_bubblewrap
@pytest.mark.slow
def test_a_sandboxed_bot_thinks_ahead_without_compiling(tmp_path):
    text = """
        from numba.core import event
        class Thinker(BatchBot):
            def __init__(self):
                self.heard = []
            def observe_batch(self, events):
                self.heard.append(events)
            def bid_batch(self, views):
                with event.install_recorder("numba:compile") as compiled:
                    from hn_agents import Closer, Master, Planner
                    from hn_env import Tables, play_out, try_bids
                    options = {"events": self.heard, "track_wins": True, "seed": self.rng}
                    play_out(Tables.from_views(views, 70, history=True, **options), Closer)
                    try_bids(views, [0, 5], Master, Closer, copies=1, **options)
                    bids = Planner(effort=0.01).bid_batch(views)
                assert not compiled.buffer, compiled.buffer
                return bids
    """
    bot, rules = written(tmp_path / "thinker.py", text), Rules(3, auction="open_outcry")
    row = duel(bot, "half", rules=rules, matches=1, limits=Limits(cpu_ms_per_bid=50), sandbox=True)
    assert (row.reason, row.faults) == (None, 0), row.first_fault


@pytest.mark.parametrize(
    ("keywords", "message"),
    [({"objective": "win"}, "objective must be one of"), ({"effort": 0}, "effort must be")],
)
def test_a_wrong_keyword_is_refused(keywords, message):
    with pytest.raises(InputError, match=message):
        Planner(**keywords)
