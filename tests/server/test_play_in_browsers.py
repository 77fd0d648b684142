"""People at a table in real browsers: on phones and by keyboard, behind a proxy, and alone."""

import os
import re
import signal
import threading
from contextlib import ExitStack
from functools import partial

import pytest
from playwright.sync_api import expect

from browsing import PROJECTOR, chromium, fits, violations, watched_page
from classroom import needs_signals, start_hn, wait_until
from hn_env import Replay
from hn_server.play.lobby import Lobby
from hn_server.web import play_routes
from hn_server.web.app import make_app
from hn_tournaments.league import serving
from listening import listening, proxy

pytestmark = pytest.mark.slow
expect.set_options(timeout=180_000)


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def table_of(page):
    return page.locator("#room > #table svg")


def caption(page):
    return page.locator("#room > #table #caption")


def test_three_people_hold_an_open_outcry(tmp_path, monkeypatch):
    clock = Clock()
    monkeypatch.setattr(play_routes, "Lobby", partial(Lobby, clock=clock))
    for limit in ("room.AWAY_SECONDS", "lobby.EMPTY_SECONDS", "lobby.IDLE_SECONDS"):
        monkeypatch.setattr(f"hn_server.play.{limit}", 10**6)
    (tmp_path / "tournament.toml").write_text("")
    app = make_app(serving.League.open(tmp_path), threading.Event())
    with ExitStack() as stack:
        origin = stack.enter_context(proxy(stack.enter_context(listening(app))))
        browser = stack.enter_context(chromium())
        phone = {"has_touch": True, "is_mobile": True}
        north = stack.enter_context(watched_page(browser, (origin, "blob:"), PROJECTOR))
        east, west = (stack.enter_context(watched_page(browser, origin, **phone)) for _ in "ew")

        north.goto(f"{origin}/league/")
        north.click("nav >> text=Play")
        north.fill("#name", "<b>North")
        north.fill("#players", "3")
        north.fill("#deals", "1")
        north.select_option("#auction", "open_outcry")
        north.check("#hints")
        assert not violations(north)
        north.press("#deals", "Enter")
        expect(north.locator("#company")).to_contain_text("1 of 3")
        link = north.inner_text("#link")
        east.goto(link)
        east.fill("#name", "East")
        east.tap("#join button")
        west.goto(f"{origin}/league/play")
        west.fill("#name", "east")
        west.fill("#code", link[-5:].lower())
        expect(north.locator("#company")).to_contain_text("2 of 3")
        west.tap("#join button")
        expect(west.locator("#problem")).to_contain_text("is taken")
        west.fill("#name", "West")
        west.tap("#join button")
        expect(north.locator("#company")).to_contain_text("3 of 3")
        expect(west.locator("#company")).to_contain_text("Waiting for <b>North")

        # North plays by keyboard alone.
        north.keyboard.press("Enter")
        expect(north.locator("#hurry")).to_be_focused()
        north.keyboard.press("Enter")
        east.tap("#hurry")
        west.tap("#hurry")
        expect(north.locator("#amount")).to_be_focused()
        expect(east.locator("#timer")).to_contain_text(" s")
        east.tap("#show-hint")
        expect(east.locator("#hint")).to_contain_text("tactician would")
        assert east.evaluate("document.documentElement.scrollHeight <= innerHeight")
        assert not violations(east)
        north.keyboard.type("2")
        north.keyboard.press("Enter")
        expect(table_of(east)).to_have_accessible_name(re.compile(r"<b>North: [^.]*ready"))
        east.tap("#send")
        west.reload()
        west.tap("#send")

        for price in (1, 2, 3):
            expect(east.locator("#drop")).to_have_text(f"Drop out at {price}")
            clock.now += 1.5
        expect(table_of(west)).to_have_accessible_name(re.compile(r"<b>North: [^.]*out at 2"))
        expect(west.locator("#drop")).to_have_text("Drop out at 4")
        west.context.set_offline(True)
        east.tap("#drop")
        expect(east.locator("#status")).to_have_text("You drop out.")
        clock.now += 1.5
        expect(caption(north)).to_contain_text(re.compile("West buys .* for 5, as the last"))
        west.context.set_offline(False)
        expect(caption(west)).to_contain_text("You buy")

        east.tap("#leave")
        east.tap("#really-leave")
        expect(east.locator("#door")).to_be_visible()
        expect(west.locator("#notice")).to_have_text("East has left, so tactician plays there.")
        while not north.is_visible("#result"):
            clock.now += 6
            north.wait_for_timeout(100)
        expect(west.locator("#verdict")).to_contain_text("Skill gave you")
        assert not violations(west)
        assert fits(west)
        with north.expect_download() as download:
            north.click("#save")
        replay = Replay.load(download.value.path())
        assert replay.deals[0].lots[0].limits == (2, 4, 20)
        score, skill, _ = north.locator("tr.own td").all_inner_texts()
        assert int(score) == replay.deals[0].scores[0]
        assert float(skill.replace("−", "-")) == pytest.approx(replay.margins[0], abs=0.005)
        west.tap("#watch")
        west.press("#step", "End")
        expect(west.locator("#replay #caption")).to_contain_text("with a score of")
        assert north.locator("b >> text=North").count() == 0


def test_quarters_can_be_bid_and_a_phone_that_slept_gets_the_new_result(tmp_path, monkeypatch):
    clock = Clock()
    monkeypatch.setattr(play_routes, "Lobby", partial(Lobby, clock=clock))
    for limit in ("room.AWAY_SECONDS", "lobby.EMPTY_SECONDS", "lobby.IDLE_SECONDS"):
        monkeypatch.setattr(f"hn_server.play.{limit}", 10**6)
    (tmp_path / "tournament.toml").write_text("[rules]\nplayers = 3\nchips_per_token = 4\n")
    app = make_app(serving.League.open(tmp_path), threading.Event())
    with listening(app) as origin, chromium() as browser, watched_page(browser, origin) as page:
        page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw 1 }})")
        page.goto(f"{origin}/play")
        page.fill("#name", "North")
        page.fill("#deals", "1")
        page.press("#deals", "Enter")
        page.click("#start")
        page.click("#hurry")
        page.click("#more")
        page.click("#send >> text=Bid up to 1.25")
        expect(page.locator("#ask")).to_be_hidden()
        replies = []
        page.on("response", lambda reply: replies.append(reply))
        while not page.is_visible("#result"):
            clock.now += 6
            page.wait_for_timeout(100)
        later = replies[-1].json() | {"verdict": ["Another match", ""]}
        page.route("**/api/play/look", lambda route: route.fulfill(json=later), times=1)
        expect(page.locator("#verdict")).to_have_text("Another match")


@needs_signals
def test_one_person_plays_without_the_server_extra(tmp_path):
    for name in ("fastapi", "starlette", "uvicorn"):
        (tmp_path / f"{name}.py").write_text("raise ImportError")
    variables = {**os.environ, "PYTHONPATH": str(tmp_path), "BROWSER": "true"}
    game = "--players", 3, "--preset", "cash", "--rule", "deals=1", "--seed", 5
    saved = tmp_path / "match.json"
    with start_hn("play", "pass", "--web", *game, "--save", saved, env=variables) as process:
        try:
            address = re.search(r"http://\S+", process.stdout.readline())[0]
            with chromium() as browser, watched_page(browser, "http://127.0.0.1") as page:
                page.goto(address)
                page.click("#start")
                page.fill("#amount", "0.37")
                expect(page.locator("#send")).to_have_text("Bid up to 0.37")
                expect(page.locator("#timer")).to_have_text("")
                page.keyboard.press("Enter")
                while not page.is_visible("#result"):
                    page.dispatch_event("#hurry", "click")
                    page.wait_for_timeout(100)
            wait_until(saved.exists)
            process.send_signal(signal.SIGINT)
            assert process.wait(120) == 0
        finally:
            process.kill()
    replay = Replay.load(saved)
    assert (replay.seed, replay.deals[0].lots[0].limits) == (5, (37, 0, 0))
