"""What the server tells whom: aliases, a board for those signed in, teams, rounds and lateness."""

import re
import shutil
import threading
from contextlib import ExitStack

import httpx
import pytest

from cli import ROOT
from handing_in import bot, notebook, write
from hn_env import Replay
from hn_env.picture.showing import embedded
from hn_server import Connection
from hn_server.web.app import make_app
from hn_tournaments import league, submit
from hn_tournaments.league import serving, settling
from leagues import configure, send, small_league, versions
from listening import listening
from release.pinned import golden

OURS = {"Sec-Fetch-Site": "same-origin"}
TOKENS = golden("served.json", 2)["tokens"]
BOARDS = ("/", "/projector", "/api/leaderboard", "/?round=1", "/api/leaderboard?round=1")


@pytest.fixture(autouse=True)
def no_matches(monkeypatch):
    """So that the boards still hold the names that were played under."""
    monkeypatch.setattr(settling, "settle", lambda *_, **__: None)


@pytest.fixture
def stalled():
    return threading.Event()


@pytest.fixture
def serve(tmp_path, stalled):
    def started(name):
        cup = serving.League.open(
            shutil.copytree(ROOT / "tests/golden/release-2" / name, tmp_path / name)
        )
        url = stack.enter_context(listening(make_app(cup, stalled)))
        return cup, stack.enter_context(httpx.Client(base_url=url, headers=OURS, timeout=120))

    with ExitStack() as stack:
        yield started


@pytest.mark.parametrize(("name", "who"), [("served", "North Seat"), ("graded", "north")])
def test_no_public_route_gives_the_name_behind_an_alias(serve, name, who):
    cup, http = serve(name)
    assert who in http.get("/").text
    league.rename(cup.folder, who, alias="Fox")
    if name == "served":
        send(cup, who, "return 1")
    for route in BOARDS:
        text = http.get(route).text
        assert "Fox" in text
        assert "north" not in text.casefold()
    assert http.get("/?round=9").status_code == 404


def test_an_earlier_releases_final_keeps_an_alias_through_a_lost_database(serve):
    cup, http = serve("graded")
    league.rename(cup.folder, "north", alias="Fox")
    (cup.folder / "league.sqlite").unlink()
    assert "north" not in http.get("/api/leaderboard").text
    graded = {each.standing.name: each.standing.status for each in league.grades(cup.folder)}
    assert graded["north"] == "ranked"


def test_a_board_for_those_signed_in_is_shown_to_nobody_else(serve):
    cup, http = serve("served")
    configure(cup, 'board = "signed-in"')
    for route in BOARDS:
        reply = http.get(route)
        assert (reply.status_code, "Seat" in reply.text) == (401, False)
    with Connection(str(http.base_url), TOKENS["East Seat"]) as east:
        assert "North Seat" in [row["name"] for row in east.leaderboard()["leaderboard"]]
    http.post("/sign-in", data={"token": TOKENS["East Seat"]})
    assert all("North Seat" in http.get(route).text for route in BOARDS)
    cup.settings_file.write_text("board = ")
    assert http.get("/").status_code == 200
    http.cookies.clear()
    assert http.get("/").status_code == 401


def test_a_public_board_is_hidden_from_the_very_next_request(serve):
    cup, http = serve("served")
    public = cup.settings_file.read_text()
    for route in BOARDS:
        cup.settings_file.write_text(public)
        assert "North Seat" in http.get(route).text
        configure(cup, 'board = "signed-in"')
        assert http.get(route).status_code == 401


def test_teammates_share_a_page_that_warns_before_anything_is_late(serve):
    cup, http = serve("served")
    text = re.sub(r"(?m)^deadline = .*", "", cup.settings_file.read_text())
    cup.settings_file.write_text(f'deadline = "2999-01-01 0:00 UTC"\n{text}')
    one, two = league.invite(cup.folder, ["One", "Two"], team="Red")
    upload = send(cup, "One", "return 1", "ours.py")
    http.post("/sign-in", data={"token": two.token})
    with Connection(str(http.base_url), two.token) as server:
        assert (
            http.get(f"/api/submissions/{upload.id}", headers=server._bearer()).json()["name"]
            == "Red"
        )
        assert "A team of One and Two" in http.get("/me").text
        assert "ours.py" in http.get("/me").text
        assert server.late_warning() is None
        cup.settings_file.write_text(f'deadline = "2001-01-01 0:00 UTC"\n{text}')
        assert "has passed, so anything new will be marked late" in server.late_warning()
        assert server.late_warning() in http.get("/me").text
        league.extend(cup.folder, one.name, until="2999-01-01 0:00")
        assert server.late_warning() is None
        assert "Your extended deadline is" in http.get("/me").text


def test_the_health_route_fails_while_the_queue_is_held_up(serve, stalled):
    _, http = serve("served")
    assert http.get("/api/health").json() == {"ok": True, "queue": 1}
    stalled.set()
    assert http.get("/api/health").status_code == 503


@pytest.mark.slow
def test_an_authors_pages_show_duels_a_notebook_and_one_seats_view(tmp_path, stalled):
    cup = small_league(tmp_path / "cup", format="duels", rank_by="wins", baselines=["half"])
    (invited,) = league.invite(cup.folder, "North")
    write(tmp_path, {"hw.ipynb": notebook("!ls", bot(2))})
    submit(tmp_path / "hw.ipynb", cup.folder, name="North")
    with listening(make_app(cup, stalled)) as url, httpx.Client(base_url=url, timeout=120) as http:
        http.post("/sign-in", data={"token": invited.token}, headers=OURS)
        own, rival = http.get("/me").text, http.get("/rival?name=half").text
    sample = Replay.from_dict(versions(cup, "North")[0].sample)
    assert embedded(sample, sample.names.index("North")) in own
    assert "# From code cell 2, line 1." in own
    assert all("Your win share" in page for page in (own, rival))
