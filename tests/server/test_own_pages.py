"""What the pages say of a league that has really played, through all that can happen to it."""

import io
import re
import shutil
import threading
import zipfile
from contextlib import ExitStack
from dataclasses import replace
from html import unescape

import httpx
import pytest
from playwright.sync_api import expect

import made_up
from browsing import PROJECTOR, chromium, fits, violations, watched_page
from classroom import bot_file
from hn_env import InputError, Rules
from hn_server import Connection
from hn_server.web.app import make_app
from hn_tournaments import league
from hn_tournaments.league import finals, serving
from hn_tournaments.league.entering.verdicts import Verdict
from leagues import author, configure, send, small_league
from listening import listening, proxy
from made_up_term import term

pytestmark = pytest.mark.xdist_group("own pages")
expect.set_options(timeout=60_000)

OURS = {"Sec-Fetch-Site": "same-origin"}
RULES = Rules(players=3, deals=2, add_proceeds="never")


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """The built-in `all-in` leads, then South, whom others know as Fox, and then North."""
    cup = small_league(tmp_path_factory.mktemp("cup"), rules=RULES, baselines=["all-in"])
    tokens = {each.name: each.token for each in league.invite(cup.folder, ["North", "South"])}
    league.rename(cup.folder, "South", alias="Fox")
    send(cup, "North", "return 0", "first try.py")
    send(cup, "South", "return 19")
    serving.settle(cup)
    return cup, tokens


@pytest.fixture
def cup(played, tmp_path):
    return serving.League(shutil.copytree(played[0].folder, tmp_path / "cup"))


@pytest.fixture
def tokens(played):
    return played[1]


@pytest.fixture
def url(cup):
    with listening(make_app(cup, threading.Event())) as url:
        yield url


@pytest.fixture
def http(url, tokens):
    """Signed in as North."""
    with httpx.Client(base_url=url, timeout=120, verify=False, headers=OURS) as http:
        http.post("/sign-in", data={"token": tokens["North"]})
        yield http


def text(reply):
    assert reply.status_code == 200
    bare = re.sub(r"(?s)<script.*?</script>|<[^>]*>", "", reply.text)
    return " ".join(unescape(bare).split())


def test_a_participant_sees_what_plays_and_their_rivals_under_aliases(http, cup):
    own = text(http.get("/me"))
    assert "Version 1 in the standings" in own
    assert "first try.py playing now" in own
    rival = text(http.get("/rival?name=Fox"))
    assert "You and Fox" in rival
    assert http.get("/rival?name=South").status_code == 404
    assert http.post("/watch?name=Fox").headers["Location"] == "rival?name=Fox#matches"
    assert "on their way" in text(http.get("/rival?name=Fox"))
    serving.practise(cup)
    watched = http.get("/rival?name=Fox&match=2")
    assert "<match-player>" in watched.text
    viewing = serving.latest_viewing(cup, author(cup, "North"), author(cup, "South"))
    assert str(viewing.matches[1].replay["seed"]) not in watched.text
    for route in ("/me", "/rival?name=Fox", "/", "/projector"):
        assert "Fox" in http.get(route).text
        assert "South" not in http.get(route).text
    http.post("/sign-out")
    assert http.get("/rival?name=Fox").status_code == 401
    assert http.post("/watch?name=Fox").status_code == 401


def test_late_entries_are_marked_and_a_closed_league_has_no_form(http, cup):
    configure(cup, 'deadline = "2020-01-01 12:00 UTC"\ntitle = "Cup\\u001b[2J\\u202e"')
    league.extend(cup.folder, "South", until="2999-01-01 12:00 UTC")
    front = text(http.get("/"))
    assert re.search(r"North late", front)
    assert not re.search(r"Fox late", front)
    assert "Cup\\x1b[2J\\u202e" in front
    assert "Send, and be marked late" in text(http.get("/me"))
    configure(cup, 'late = "refuse"')
    own = http.get("/me").text
    assert ('id="send"' in own, 'id="try"' in own) == (False, True)
    configure(cup, end="[uploads]\ntrials_per_hour = 0")
    assert "Entries are closed" in text(http.get("/me"))
    assert 'id="upload"' not in http.get("/me").text


def test_an_old_verdict_keeps_only_what_stays_true(cup):
    (upload,) = serving.uploads_of(cup, author(cup, "North"))
    verdict = Verdict("North", "accepted", 2, late=True, notes=("it was a zip",))
    told = replace(upload, message=verdict.message, notes=verdict.notes)
    assert told.summary == "Your entry was accepted as version 2."
    told = replace(upload, message="It was refused. Your version 1 still stands.")
    assert told.summary == "It was refused."


@pytest.mark.slow
def test_a_final_is_said_to_run_to_have_stopped_and_to_keep_its_rules(http, cup):
    configure(cup, end="[grades]\nentered = 50\nrank = { 1 = 100 }")
    finals._close(cup, cup.settings(), cup.settings().execution(1), {}, overwrite=False)
    for route in ("/", "/projector", "/me"):
        assert "The final has been stopped" in text(http.get(route))
        with cup.lock():
            assert "The final is being played" in text(http.get(route))
        assert " leads" not in text(http.get(route))
    assert 'id="upload"' not in http.get("/me").text

    assert league.final(cup.folder, workers=1).leaderboard[0].name == "all-in"
    assert "The final: Fox wins" in text(http.get("/projector"))
    assert "Version 1 in the final Place2" in text(http.get("/me"))
    assert http.get("/feedback").status_code == 404
    league.grades(cup.folder, release=True)
    assert "Your grade: 50 points You earned them by being ranked." in text(http.get("/me"))
    assert "North" in text(http.get("/feedback"))
    assert "South" not in http.get("/feedback").text

    league.withdraw(cup.folder, ["South", "North"], workers=1)
    assert "Fox wins, but has since been withdrawn" in text(http.get("/"))
    own = text(http.get("/me"))
    assert ("You are withdrawn" in own, "playing now" in own) == (True, False)
    cup.settings_file.write_text(cup.settings_file.read_text().replace("deals = 2", "deals = 5"))
    front = text(http.get("/"))
    assert ("It keeps its own rules" in front, "2 deals" in front) == (True, True)


def test_a_form_on_one_persons_page_sends_nothing_as_another(http, cup, tokens):
    (action,) = re.findall(r' action="(upload[^"]*)"', http.get("/me").text)
    http.post("/sign-in", data={"token": tokens["South"]})
    reply = http.post(f"/{action}", files={"file": ("bot.py", b"x")})
    assert (reply.status_code, "someone else" in reply.text) == (409, True)
    assert not serving.queue(cup)


@pytest.mark.parametrize("route", ["/sign-in", "/upload", "/me/", "/go-back?version=1"])
def test_an_address_that_a_form_left_leads_to_the_page(http, route):
    assert "Your versions" in text(http.get(route, follow_redirects=True))


@pytest.mark.parametrize(
    ("headers", "address"),
    [
        ({"Referer": "https://uni.example/cup/me?a=b/c", **OURS}, "https://uni.example/cup"),
        ({"Referer": "http://a.example/cup/", "Host": "a.example"}, "http://a.example/cup"),
        ({"Referer": "https://forum.example/t/1", "Host": "a.example"}, "http://a.example"),
        (
            {"X-Forwarded-Host": "uni.example", "X-Forwarded-Proto": "https"}
            | {"X-Forwarded-Prefix": "/cup/"},
            "https://uni.example/cup",
        ),
    ],
)
def test_the_kit_has_the_address_at_which_the_visitor_reaches_the_league(url, headers, address):
    reply = httpx.get(f"{url}/starter-kit.zip", headers=headers, verify=False, timeout=120)
    guide = zipfile.ZipFile(io.BytesIO(reply.content)).read("my-bot/README.md").decode()
    assert re.search(rf"--to {re.escape(address)}\s", guide)


def test_a_program_tries_a_bot_that_nobody_else_sees_and_enters_it(
    url, http, cup, tokens, tmp_path
):
    bot, front = bot_file(tmp_path / "secret.py", "return 20"), http.get("/").text
    with Connection(url, tokens["South"]) as server:
        trial = server.send(bot, trial=True)
        assert (trial["status"], trial["ahead"], trial["trial"]) == ("queued", 0, None)
        assert http.get("/").text == front
        serving.practise(cup)
        trial = server.follow(trial)
        assert trial["status"] == "tried"
        assert trial["trial"].keys() == server.leaderboard()["leaderboard"][0].keys()
        assert http.get("/").text == front
        assert "secret.py" not in http.get("/me").text
        assert http.post(f"/enter?trial={trial['id']}").status_code == 400
        assert [server.enter(trial)["id"]] == [each.id for each in serving.queue(cup)]
    configure(cup, end="[uploads]\ntrials_per_hour = 0")
    with Connection(url, tokens["South"]) as server, pytest.raises(InputError, match="no trials"):
        server.send(bot, trial=True)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.mark.slow
def test_on_a_phone_by_keyboard_behind_a_proxy(browser, url, cup, tokens, tmp_path):
    with ExitStack() as stack:
        origin = stack.enter_context(proxy(url))
        page = stack.enter_context(watched_page(browser, origin))
        page.goto(f"{origin}/league/me/")
        page.fill("[name=token]", tokens["North"])
        page.keyboard.press("Enter")
        expect(page.locator("#address")).to_have_text(f"{origin}/league")

        (tmp_path / "empty.py").touch()
        page.set_input_files("#file", tmp_path / "empty.py")
        page.press("#send", "Enter")
        expect(page.get_by_role("alert")).to_have_text("The file is empty.")
        page.set_input_files("#file", bot_file(tmp_path / "bolder.py", "return 9"))
        page.route("**/upload?*", lambda route: route.abort(), times=1)
        page.press("#try", "Enter")
        expect(page.get_by_role("alert")).to_contain_text("not answering")
        expect(page.get_by_role("alert")).to_be_in_viewport()

        page.press("#try", "Enter")
        expect(page.locator("#verdict")).to_be_focused()
        expect(page.get_by_role("alert")).to_have_count(0)
        serving.practise(cup)
        expect(page.get_by_text("It would rank")).to_be_in_viewport()
        assert fits(page)
        assert not violations(page)
        page.press("#verdict button", "Enter")
        expect(page.locator("#verdict h3")).to_contain_text("queued")
        serving.settle(cup)
        expect(page.get_by_text("accepted as version 2. It took rank")).to_be_in_viewport()

        page.get_by_role("link", name="Fox").press("Enter")
        expect(page.locator(".bidding .keys")).to_contain_text("Fox, dealing")
        page.press("#watch", "Enter")
        expect(page.locator("#matches")).to_contain_text("on their way")
        serving.practise(cup)
        page.press("#step", "End")
        expect(page.locator("#caption")).to_contain_text("win")
        assert not violations(page)


@pytest.mark.slow
def test_sixty_entrants_and_a_term_on_a_phone_and_a_projector(browser, tmp_path):
    names = made_up.names_for(60)
    leaders = [names[59]] * 20 + [names[31]] * 50 + [names[0]] * 30
    cup = term(tmp_path / "cup", names, leaders)
    with listening(make_app(cup, threading.Event())) as url, watched_page(browser, url) as page:
        page.goto(url)
        rows = page.locator("table.leaders tbody tr")
        for place, (name, days) in enumerate(((names[59], 20), (names[31], 50), (names[0], 30))):
            expect(rows.nth(place)).to_contain_text(name)
            expect(rows.nth(place).locator(".led")).to_have_text(f"{days} days")
        assert "1 Feb 2030" in page.inner_text("#history .lead")
        assert fits(page)
        assert not violations(page)
        page.set_viewport_size(PROJECTOR)
        page.goto(f"{url}/projector")
        expect(page.locator("#outcome h2")).to_contain_text("are too close to call")
        assert page.locator("#projector bdi:visible").all_inner_texts() == names[:10]
        assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
        assert not violations(page)
