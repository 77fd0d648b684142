"""Tables for people, on a clock that the tests turn."""

import json
import threading

import httpx
import pytest

from hn_agents import Tactician
from hn_env import Bot, InputError, Replay, Rules, record_match
from hn_env.auctions import AUCTIONS
from hn_server.play.lobby import EMPTY_SECONDS, IDLE_SECONDS, Lobby
from hn_server.play.room import TableSetup
from hn_server.web.app import make_app
from hn_tournaments.league import invite, serving
from listening import listening

OURS = {"Sec-Fetch-Site": "same-origin"}


class Table:
    """Guests at one table. Only those who are `connected` ask for news as time passes."""

    def __init__(self, rules, people=2, company=(), patience=30, seed=11):
        self.now = 0.0
        self.lobby = Lobby(lambda: rules, 2, lambda: self.now)
        company = company or [Tactician] * rules.players
        self.places = [
            self.lobby.add(TableSetup(rules, company, Seven, True, patience, seed), "P0")
        ]
        for number in range(1, people):
            self.places.append(self.do(0, "join", name=f"P{number}"))
        self.connected = set(range(people))

    def do(self, who, action, **fields):
        reply = self.lobby.respond(action, self.places[who] | fields)
        self.lobby.tick()
        return reply

    def look(self, who=0):
        return self.do(who, "look")

    def wait(self, seconds):
        self.now += seconds
        for who in self.connected:
            self.lobby.respond("look", self.places[who] | {"version": self.version()})
        self.lobby.tick()

    def version(self):
        return self.lobby.rooms[self.places[0]["code"]].news[0]

    def next_question(self, who=0):
        while (state := self.look(who))["phase"] == "playing" and not state["question"]:
            self.wait(state["seconds_left"] + 0.01)
        return state.get("question")

    def answer(self, who, chips):
        self.do(who, "answer", question=self.look(who)["question"]["number"], chips=chips)

    def finish(self, who=0):
        while self.look(who)["phase"] == "playing":
            self.wait(self.look(who)["seconds_left"] + 0.01)
        return Replay.from_dict(self.do(who, "replay")["replay"])


class Seven(Bot):
    def bid(self, view):
        return 7


class Duellist(Bot):
    def bid(self, view):
        return view.purse // 3

    def revise(self, view, outcry):
        return view.purse if outcry.left_at.count(None) == 2 else outcry.limit


class Habit(Bot):
    def bid(self, view):
        return min(view.purse, 3 + 2 * view.lot)

    def add_to_stakes(self, view):
        return view.till // 2


@pytest.mark.parametrize("auction", AUCTIONS)
def test_a_person_who_bids_as_a_bot_would_gets_the_match_that_it_would(auction):
    rules = Rules(5, 5, auction=auction, add_proceeds="ask")
    company = [Duellist, Tactician, Duellist, Seven]
    table = Table(rules, people=1, company=company)
    table.do(0, "start")
    match = table.lobby.rooms[table.places[0]["code"]].match
    kinds = set()
    while not match.replay:
        own = match.sitters[0]
        if own.awaited and own.question.kind != "stay":
            kinds.add(kind := own.question.kind)
            most = own.question.most
            table.answer(0, most // 2 if kind == "till" else min(most, 3 + 2 * own.moment.lot))
        else:
            table.wait(6)
    assert "till" in kinds
    assert match.replay == record_match([Habit, *company], rules, 11, match.replay.names)


def test_a_limit_and_a_drop_out_stay_secret_until_they_count():
    def seen_by_second(limit):
        table = Table(Rules(3, 1, auction="open_outcry"), people=3)
        table.do(0, "start")
        table.next_question()
        for who, chips in enumerate((limit, 20, 20)):
            table.answer(who, chips)
        table.wait(2)
        if limit == 9:
            table.answer(0, 0)
        return table, json.dumps({**table.look(1), "version": None})

    (table, seen), (_, otherwise) = seen_by_second(9), seen_by_second(15)
    assert seen == otherwise
    assert "seed" not in seen
    with pytest.raises(InputError, match="no replay until"):
        table.do(1, "replay")
    table.wait(2)
    assert table.look(1)["scene"]["caption"].startswith("P0 drops out at 2. The price is 3,")
    table.answer(1, 0)
    table.answer(2, 0)
    lot = table.finish().deals[0].lots[0]
    assert (lot.limits, lot.price) == ((2, 3, 3), 3)


def test_a_browser_is_sent_only_new_shapes_unless_it_has_missed_a_picture():
    def unfolded(shapes, number):
        kind, x, y, first, *rest = shapes[number]
        inside = [unfolded(shapes, each) for each in first] if kind == "Group" else first
        return kind, x, y, inside, rest

    table = Table(Rules())
    table.do(0, "start")
    first = table.look()
    table.wait(3)
    second = table.do(0, "look", picture=first["picture"])
    again = table.do(0, "look", picture=first["picture"])
    assert (second["kept"], again["kept"]) == (len(first["shapes"]), 0)
    assert len(second["shapes"]) < len(again["shapes"]) / 2
    joined = unfolded(first["shapes"] + second["shapes"], second["scene"]["wide"][0])
    assert joined == unfolded(again["shapes"], again["scene"]["wide"][0])


def test_small_chips_are_called_in_steps_and_sold_to_the_chip():
    rules = Rules(3, 1, auction="open_outcry", chips_per_token=100)
    table = Table(rules)
    table.do(0, "start")
    table.next_question()
    table.answer(0, 2000)
    table.answer(1, 1337)
    calls = 0
    while table.look()["pause"] == "call":
        calls += 1
        table.wait(2)
    assert calls < 70
    assert table.finish().deals[0].lots[0].limits[:2] == (2000, 1337)


def test_silence_passes_and_after_two_a_bot_plays_until_he_is_back():
    table = Table(Rules(deals=1), company=[Habit] * 4)
    table.do(0, "start")
    for _ in range(2):
        table.next_question()
        table.answer(0, 1)
        table.wait(29)
        assert table.look(1)["seconds_left"] == pytest.approx(1)
        table.wait(1.5)
    assert table.look(1)["absent"]
    assert table.look(0)["notice"] == "P1 has not answered, so Seven plays there."
    table.next_question()
    table.answer(0, 1)
    table.do(1, "return")
    table.next_question()
    table.answer(1, 2)
    assert [lot.limits[1] for lot in table.finish().deals[0].lots] == [0, 0, 7, 2]


def test_a_bot_plays_for_whoever_is_cut_off_or_has_left():
    table = Table(Rules(deals=1), people=3, company=[Habit] * 3)
    table.do(0, "start")
    table.next_question()
    table.do(2, "leave")
    table.connected = {0}
    table.answer(0, 1)
    table.wait(21)
    assert table.look()["notice"].startswith("P1 is not connected, so Seven plays there. P2 has")
    table.connected = {0, 1}
    table.next_question(1)
    table.answer(1, 4)
    lots = table.finish().deals[0].lots
    assert [lot.limits[1:3] for lot in lots[:2]] == [(7, 7), (4, 7)]
    with pytest.raises(InputError, match="no seat"):
        table.look(2)
    table.do(0, "join", name="Late")
    table.do(0, "start")
    assert table.look()["scene"]["description"].count("Late: purse 20") == 1


def test_a_full_table_gives_up_the_seat_of_someone_long_gone():
    table = Table(Rules(3), people=3)
    table.connected = {1, 2}
    table.wait(120)
    assert table.look(1)["hosting"]
    table.do(1, "join", name="Late")
    assert "P0" not in table.look(1)["scene"]["description"]


def test_someone_who_plays_alone_is_waited_for():
    table = Table(Rules(), people=1, patience=None)
    table.do(0, "start")
    question, table.connected = table.next_question(), set()
    table.wait(10 * IDLE_SECONDS)
    assert table.look()["question"] == question
    assert question["hint"] == "Seven would bid 7."


def test_a_bot_that_fails_stops_its_own_table_and_says_so(caplog):
    table = Table(Rules(3), company=[Bot])
    table.do(0, "start")
    table.wait(5)
    assert "stopped" in table.look()["notice"]
    assert "has no bid" in caplog.text


def test_bad_requests_are_refused_and_change_nothing():
    table = Table(Rules(3), people=2)

    def refused(why, who, action, **fields):
        before = table.version()
        with pytest.raises(InputError, match=why):
            table.do(who, action, **fields)
        assert table.version() == before

    for name in ("", " ", "x" * 21, None, 5):
        refused("a name of 1 to 20", 0, "join", name=name)
    refused("is taken", 0, "join", name=" p1 ")
    refused("No table has that code", 0, "join", name="P2", code="AAAAA")
    refused("for P0 to start", 1, "start")
    refused("not begun", 0, "answer", question=1, chips=1)
    refused("players must be", 0, "open", name="N", players=11)
    refused("deals must be", 0, "open", name="N", deals=21)
    refused("auction must be", 0, "open", name="N", auction=["dutch"])
    table.do(0, "join", name="P2", code=f" {table.places[0]['code'].lower()} ")
    refused("is full", 0, "join", name="P3")
    table.do(0, "start")
    refused("has begun", 0, "join", name="P3")
    number = table.next_question()["number"]
    for chips in (-1, 21, 1.5, "3", None, True):
        refused("from 0 to 20", 0, "answer", question=number, chips=chips)
    refused("too late", 0, "answer", question=number - 1, chips=1)
    for key in ("", None, "é\ud800"):
        refused("no seat", 0, "answer", question=number, chips=1, key=key)
    table.answer(0, 3)
    refused("answered already", 0, "answer", question=number, chips=4)


def test_tables_are_limited_and_idle_ones_close():
    table = Table(Rules(), people=1)
    other = table.lobby.respond("open", {"name": "N", "players": 4})
    assert table.lobby.rooms[other["code"]].setup.rules.lots == 4
    with pytest.raises(InputError, match="it allows 2"):
        table.lobby.respond("open", {"name": "N"})
    table.wait(EMPTY_SECONDS)
    assert list(table.lobby.rooms) == [table.places[0]["code"]]
    table.wait(IDLE_SECONDS - EMPTY_SECONDS)
    with pytest.raises(InputError, match="closes after 20 minutes"):
        table.look()


def served(folder, settings="", **options):
    (folder / "tournament.toml").write_text(settings)
    return listening(make_app(serving.League.open(folder), threading.Event(), **options))


def test_the_routes_take_small_requests_from_our_own_page(tmp_path):
    with served(tmp_path, tables=1) as url, httpx.Client(base_url=url, headers=OURS) as web:
        foreign = {"Sec-Fetch-Site": "cross-site"}
        assert web.post("/api/play/open", json={"name": "N"}, headers=foreign).status_code == 403
        assert web.post("/api/play/open", json={"name": "N" * 3000}).status_code == 413
        assert web.post("/api/play/look", content=b"[" * 2000).status_code == 400
        place = web.post("/api/play/open", json={"name": "N", "deals": 1}).json()
        assert web.post("/api/play/open", json={"name": "N"}).status_code == 429
        assert web.post("/api/play/look", json=place).json()["phase"] == "waiting"
        assert web.post("/api/play/cheat", json=place).status_code == 404


def test_a_signed_in_board_keeps_strangers_from_the_tables(tmp_path):
    with (
        served(tmp_path, 'board = "signed-in"') as url,
        httpx.Client(base_url=url, headers=OURS) as member,
        httpx.Client(base_url=url, headers=OURS) as stranger,
    ):
        member.post("/sign-in", data={"token": invite(tmp_path, ["North"])[0].token})
        place = member.post("/api/play/open", json={"name": "North"}).json()
        for action in ("choices", "open", "join"):
            fields = {"name": "South", "code": place["code"]}
            assert stranger.post(f"/api/play/{action}", json=fields).status_code == 401
        assert stranger.post("/api/play/look", json={"code": place["code"]}).status_code == 404


def test_no_visitor_can_hold_all_the_tables(tmp_path):
    with served(tmp_path, tables=12) as url, httpx.Client(base_url=url, headers=OURS) as web:
        replies = [web.post("/api/play/open", json={"name": "N"}) for _ in range(7)]
        assert [each.status_code for each in replies] == [200] * 6 + [429]
        web.post("/sign-in", data={"token": invite(tmp_path, ["North"])[0].token})
        assert web.post("/api/play/open", json={"name": "N"}).status_code == 200
        (tmp_path / "tournament.toml").write_text("board = ")
        assert tmp_path.name not in web.post("/api/play/choices", json={}).text


def test_playing_can_be_turned_off(tmp_path):
    with served(tmp_path, tables=0) as url:
        refusal = httpx.post(f"{url}/api/play/open", json={"name": "North"}, headers=OURS)
    assert refusal.json() == {"detail": "No table can be opened on this server."}
