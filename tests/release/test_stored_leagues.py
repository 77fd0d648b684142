"""Leagues that release 2 stored open whole, and go on."""

import httpx
import pytest

from classroom import bot_file, needs_bubblewrap, served
from cli import json_here
from hn_server import Connection
from hn_tournaments import league, load_blocks, submit
from release.pinned import assert_kept, assert_same_shape, copied, golden

SERVED, GRADED = golden("served.json", 2), golden("graded.json", 2)
PAGES = ("/", "/projector", "/me", "/site.css", "/site.js", "/site.svg", "/starter-kit.zip")


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_served_league_has_its_people_its_queue_and_its_standings(tmp_path):
    copied("served", tmp_path, 2)
    assert_kept(SERVED["status"], json_here("league", "status", "served"))


@pytest.mark.slow
@needs_bubblewrap
def test_a_served_league_keeps_its_tokens_and_routes_and_plays_its_queue(tmp_path):
    tokens, (*finished, queued) = SERVED["tokens"], SERVED["submissions"]
    copied("served", tmp_path, 2)
    with served("serve", "served", cwd=tmp_path) as url, httpx.Client(base_url=url) as http:
        http.timeout, http.headers["Sec-Fetch-Site"] = 120, "same-origin"

        def submission(id, name):
            bearer = {"Authorization": f"Bearer {tokens[name]}"}
            return http.get(f"/api/submissions/{id}", headers=bearer)

        assert_kept(SERVED["league"], http.get("/api/league").json())
        for old in finished:
            assert_kept(old, submission(old["id"], old["name"]).json())
        assert submission(queued["id"], "North Seat").status_code == 404
        assert submission(queued["id"], "Spare Seat").status_code == 401

        with Connection(url, tokens["East Seat"]) as east:
            assert_same_shape(finished[0], east.follow(queued))
            board = east.leaderboard()
        assert_same_shape(SERVED["leaderboard"], board)
        names = {row["name"] for row in board["leaderboard"]}
        assert names == {"North Seat", "East Seat", "half", "pacer"}

        assert {page: http.get(page).status_code for page in PAGES} == dict.fromkeys(PAGES, 200)
        file = {"file": ("bot.py", bot_file(tmp_path / "bot.py", "return 5").read_bytes())}
        withdrawn = {"Authorization": f"Bearer {tokens['South Seat']}"}
        assert http.post("/api/submissions", headers=withdrawn, files=file).status_code == 403
        assert http.post("/sign-in", data={"token": tokens["North Seat"]}).status_code == 303
        assert "north.py" in http.get("/me").text
        assert http.post("/go-back", params={"version": 1}).status_code == 303
        assert http.post("/upload", files=file).status_code == 303
        assert http.post("/sign-out").status_code == 303
        assert http.post("/upload", files=file).status_code == 401


def test_a_final_gives_the_same_grades(tmp_path):
    copied("graded", tmp_path, 2)
    assert_kept(GRADED["final"], json_here("league", "final", "graded"))
    assert_kept(GRADED["grades"], json_here("league", "grades", "graded"))


def test_incremental_standings_report_the_same_and_keep_their_matches(tmp_path):
    folder = copied("incremental", tmp_path, 2)
    assert_kept(golden("incremental.json", 2), json_here("report", folder))
    before = set(load_blocks(folder)["margin"])
    submit([bot_file(tmp_path / "limit4.py", "return 5")], to=folder, workers=1)
    # Fresh draws hardly ever repeat a block's margin.
    assert len(before & set(load_blocks(folder)["margin"])) > len(before) / 3
    standing = {e.name: (e.status, e.version) for e in league.status(folder).participants}
    assert standing == {
        "limit2": ("ranked", 2),
        "limit4": ("ranked", 2),
        "limit6": ("withdrawn", 1),
    }
