"""The web process and the client, over loopback. No worker runs, so uploads stay in the queue."""

import errno
import io
import json
import socket
import threading
import zipfile
from contextlib import closing, contextmanager
from dataclasses import replace
from http.client import HTTPConnection

import httpx
import pytest

import made_up
from classroom import bot_file
from hn_env import InputError
from hn_server import Connection, client
from hn_server.web import receiving, unread
from hn_server.web.app import make_app
from hn_tournaments import Flag
from hn_tournaments.league import invite, revoke, serving, standings
from hn_tournaments.league.state.terms import Terms
from listening import listening

OURS = {"Sec-Fetch-Site": "same-origin"}
FILE_HEAD = b'--x\r\nContent-Disposition: form-data; name="file"; filename="bot.py"\r\n\r\n'
LIMITS = "[uploads]\nmax_mb = 1\nper_hour = 4\n"


@pytest.fixture
def league(tmp_path):
    (tmp_path / "league").mkdir()
    (tmp_path / "league" / "tournament.toml").write_text(LIMITS)
    return serving.League.open(tmp_path / "league")


@pytest.fixture
def tokens(league):
    return {each.name: each.token for each in invite(league.folder, ["North", "South"])}


@pytest.fixture
def stalled():
    return threading.Event()


@pytest.fixture
def url(league, stalled):
    with listening(make_app(league, stalled)) as url:
        yield url


@pytest.fixture
def http(url):
    with httpx.Client(base_url=url, timeout=120, verify=False) as http:
        yield http


def bearing(token):
    return {"Authorization": f"Bearer {token}"}


def post(http, token, content=b"# a bot", name="bot.py"):
    return http.post("/api/submissions", headers=bearing(token), files={"file": (name, content)})


def stored_files(league):
    files = [*league.folder.glob("uploads/*/*"), *league.arrivals().rglob("*")]
    return [file.read_bytes() for file in files]


def test_an_upload_is_on_disk_and_its_authors_alone(http, league, tokens):
    reply = post(http, tokens["North"], name="../../tournament.toml")
    assert reply.status_code == 202
    assert stored_files(league) == [b"# a bot"]
    assert league.settings_file.read_text() == LIMITS
    address = f"/api/submissions/{reply.json()['id']}"
    assert http.get(address, headers=bearing(tokens["North"])).json()["status"] == "queued"
    assert http.get(address, headers=bearing(tokens["South"])).status_code == 404
    assert http.get(address).status_code == 401
    assert http.get(address, params={"token": tokens["North"]}).status_code == 401
    page = http.get("/").text
    assert "North" in page
    assert "tournament.toml" not in page

    revoke(league.folder, "North")
    assert http.get(address, headers=bearing(tokens["North"])).status_code == 401
    assert post(http, tokens["North"]).status_code == 401


@pytest.mark.parametrize(
    "content",
    [
        {"json": {"file": "x"}},
        {"data": {"file": "x"}},
        {"files": {"other": ("bot.py", b"x")}},
        {"files": {"file": ("bot.py", b"")}},
        {"files": [("file", ("a.py", b"x")), ("file", ("b.py", b"x"))]},
    ],
)
def test_a_malformed_upload_is_told_so(http, league, tokens, content):
    reply = http.post("/api/submissions", headers=bearing(tokens["North"]), **content)
    assert (reply.status_code, bool(reply.json()["detail"])) == (400, True)
    assert not stored_files(league)


@contextmanager
def uploading(url, token, size=None):
    """A connection that has sent an upload's headers. With no `size`, the body goes in chunks."""
    headers = {**bearing(token), "Content-Type": "multipart/form-data; boundary=x"}
    headers |= {"Content-Length": size} if size else {"Transfer-Encoding": "chunked"}
    with closing(HTTPConnection(url.removeprefix("http://"), timeout=120)) as connection:
        connection.request("POST", "/api/submissions", headers=headers)
        yield connection


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


@pytest.mark.parametrize(
    ("size", "sent"),
    [(2**40, b""), (None, chunk(FILE_HEAD + bytes(2**20 + 8192))), (2**24, bytes(2**24))],
    ids=["declared", "streamed", "sent whole before the answer is read"],
)
def test_a_large_upload_is_refused_before_it_ends(url, league, tokens, size, sent):
    with uploading(url, tokens["North"], size) as connection:
        connection.send(sent)
        reply = connection.getresponse()
        assert (reply.status, json.load(reply)) == (
            413,
            {"detail": "An upload may be at most 1 MB."},
        )
    assert not stored_files(league)


@pytest.mark.parametrize("who", ["North", "a stranger"])
def test_a_refused_body_that_never_ends_is_cut_off(url, league, tokens, monkeypatch, who):
    monkeypatch.setattr(unread, "LINGER_SECONDS", 0.01)
    monkeypatch.setattr(unread, "LINGER_BYTES", 2**20)
    body = [chunk(FILE_HEAD), *[chunk(bytes(2**20))] * 200]
    with uploading(url, tokens.get(who, "hn_0")) as connection, pytest.raises(ConnectionError):
        connection.send(body)
    assert not stored_files(league)


def test_an_upload_that_falls_silent_is_dropped(url, league, tokens, monkeypatch):
    monkeypatch.setattr(receiving, "SILENT_SECONDS", 0.05)
    with uploading(url, tokens["North"]) as connection:
        connection.send(chunk(FILE_HEAD + b"half a bot"))
        assert connection.getresponse().status == 408
    assert not serving.queue(league)


def test_the_limits_hold_to_the_byte_and_for_each_participant(http, tokens):
    north = tokens["North"]
    sizes = (2**20, 2**20 + 1, 1, 2, 3)
    replies = [post(http, north, bytes(size)) for size in sizes]
    assert [reply.status_code for reply in replies] == [202, 413, 202, 202, 429]
    assert 3000 < int(replies[-1].headers["Retry-After"]) <= 3600
    assert post(http, tokens["South"]).status_code == 202


def test_a_full_disk_is_a_clear_refusal(http, league, tokens, monkeypatch):
    def fill(source, copy):
        copy.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device", copy.name)

    monkeypatch.setattr(receiving.shutil, "copyfileobj", fill)
    reply = post(http, tokens["North"])
    assert reply.status_code == 507
    assert "disk is full" in reply.json()["detail"]
    assert not stored_files(league)
    assert not serving.queue(league)


def test_a_session_is_safe_from_scripts_and_other_sites(http, url, league, tokens):
    form = {"token": f" {tokens['North']}\n"}
    assert http.post("/sign-in", data={"token": "hn_0"}, headers=OURS).status_code == 401
    assert http.post("/sign-in", data={"token": "x" * 9000}, headers=OURS).status_code == 413
    assert http.post("/sign-in", data=form).status_code == 403
    cookie = http.post("/sign-in", data=form, headers=OURS).headers["Set-Cookie"].lower()
    assert "httponly" in cookie
    assert "samesite=lax" in cookie
    own = http.get("/me")
    assert "Send a bot" in own.text
    assert tokens["North"] not in own.text
    assert own.headers["Cache-Control"] == "no-store"

    file = {"file": ("bot.py", b"x")}
    strangers = [
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://127.0.0.1"},
        {"Origin": "null"},
    ]
    for headers in (*strangers, {}):
        for route in ("/upload", "/go-back?version=1", "/sign-out"):
            assert http.post(route, files=file, headers=headers).status_code == 403
    assert http.post("/api/submissions", files=file, headers=OURS).status_code == 401
    assert not serving.queue(league)
    assert http.post("/upload", files=file, headers={"Origin": url}).status_code == 303
    for version in (7, -1, 10**30):
        assert f"no version {version}" in http.post(f"/go-back?{version=}", headers=OURS).text

    revoke(league.folder, "North")
    assert "Send a bot" not in http.get("/me").text
    proxied = {**OURS, "X-Forwarded-Proto": "https"}
    signed_in = http.post("/sign-in", data={"token": tokens["South"]}, headers=proxied)
    assert "secure" in signed_in.headers["Set-Cookie"].lower()


def test_each_has_a_page_of_their_own_which_says_when_the_queue_is_held_up(http, tokens, stalled):
    def page(name):
        http.post("/sign-in", data={"token": tokens[name]}, headers=OURS)
        return http.get("/me").text

    assert "of_north.py" not in page("North")
    upload = post(http, tokens["North"], name="of_north.py").json()
    assert "of_north.py" in page("North")
    assert "of_north.py" not in page("South")
    assert not upload["stalled"]
    assert "held up" not in page("North") + http.get("/").text

    stalled.set()
    assert "held up" in page("North")
    assert "held up" in http.get("/").text
    address = f"/api/submissions/{upload['id']}"
    assert http.get(address, headers=bearing(tokens["North"])).json()["stalled"]


def publish(league, result):
    flags = [Flag("feeds", ("East", "West"), "East feeds West.", ())]
    (store := league.folder / "made up" / "results.sqlite").parent.mkdir(exist_ok=True)
    store.touch()
    terms = Terms.of(league.settings(), league.folder)
    standings._show(league, terms, {}, replace(result, seed=424242, flags=flags), store)


def test_the_public_sees_who_moved_and_nothing_private(http, league):
    assert http.get("/api/leaderboard").json()["leaderboard"] == []
    empty = http.get("/")
    assert "Nobody is ranked yet" in empty.text
    assert http.get("/", headers={"If-None-Match": empty.headers["ETag"]}).status_code == 304

    publish(league, made_up.result(["South", "East", "<b>North</b>"]))
    publish(league, replace(made_up.result(["<b>North</b>", "East", "West"], "duels"), seed=None))
    for route in ("/", "/projector", "/api/leaderboard"):
        reply = http.get(route, headers={"If-None-Match": empty.headers["ETag"]})
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
        assert "West" in reply.text
        for secret in ("424242", "weights.npy", "feeds", "south/bot.py"):
            assert secret not in reply.text
    page = http.get("/").text
    assert 'aria-label="up 2"' in page
    assert "&lt;/b&gt; leads on margin, but East wins most often" in page
    assert "<b>North" not in page
    for route in ("/league.sqlite", "/report.html", "/docs", "/site.py", "/api/nothing"):
        assert http.get(route).status_code == 404


def test_a_slip_in_the_settings_leaves_the_standings_up_and_names_no_path(http, league, tokens):
    before = http.get("/").text
    league.settings_file.write_text("matches = ")
    assert http.get("/").text == before
    reply = post(http, tokens["North"])
    assert reply.status_code == 503
    assert str(league.folder) not in reply.text


def test_the_starter_kit_has_the_leagues_rules(http, league):
    league.settings_file.write_text("[rules]\npurse = 37\n")
    with zipfile.ZipFile(io.BytesIO(http.get("/starter-kit.zip").content)) as kit:
        assert any(b"37" in kit.read(name) for name in kit.namelist())


def test_a_folder_is_sent_without_its_clutter_and_only_once(url, league, tokens, tmp_path):
    bot = bot_file(tmp_path / "mine" / "bot.py", "return 1")
    bot_file(tmp_path / "mine" / "lib" / "more.py", "return 2")
    (tmp_path / "mine" / ".env").write_text("HN_TOKEN=secret")
    with Connection(url + "/", tokens["North"]) as server:
        first = server.send(bot.parent)
        bot.touch()
        assert server.send(bot.parent)["id"] == first["id"]
    (sent,) = stored_files(league)
    assert sorted(zipfile.ZipFile(io.BytesIO(sent)).namelist()) == [
        "mine/bot.py",
        "mine/lib/more.py",
    ]


def test_the_client_says_plainly_what_is_wrong(url, league, tokens, tmp_path, monkeypatch):
    monkeypatch.delenv("HN_TOKEN", raising=False)
    bot = bot_file(tmp_path / "bot.py", "return 1")
    (tmp_path / "large.py").write_bytes(bytes(2**21))

    def problem(address=url, token=tokens["North"], path=bot):
        with pytest.raises(InputError) as caught, Connection(address, token) as server:
            server.send(path)
        return str(caught.value)

    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        assert "Check the address" in problem(f"http://127.0.0.1:{silent.getsockname()[1]}")
    assert "front page. Leave off the /me." in problem(url + "/me")
    assert "You need a token" in problem(token=None)
    assert "knows no such token" in problem(token="hn_0")
    assert "no token" in problem(token="“hn_0”")
    assert "no file or folder" in problem(path=tmp_path / "missing.py")
    assert "2.0 MB, and this league takes 1 MB" in problem(path=tmp_path / "large.py")
    league.settings_file.write_text('deadline = "2020-01-01 12:00 UTC"\nlate = "refuse"\n')
    assert "deadline" in problem()


def test_an_answer_that_is_lost_makes_no_second_upload(league, tokens, tmp_path, monkeypatch):
    app, losses = make_app(league, threading.Event()), [1]

    async def proxy(scope, receive, send):
        async def lose(message):
            if message["type"] == "http.response.start" and scope["method"] == "POST" and losses[0]:
                losses[0] -= 1
                message["status"] = 502
            await send(message)

        await app(scope, receive, lose)

    monkeypatch.setattr(client, "_POLL_SECONDS", 0.01)
    bot = bot_file(tmp_path / "bot.py", "return 1")
    with listening(proxy) as url, Connection(url, tokens["North"]) as server:
        upload = server.send(bot)
        assert [each.id for each in serving.queue(league)] == [upload["id"]]
        assert stored_files(league) == [bot.read_bytes()]
        monkeypatch.setattr(client, "PATIENCE_SECONDS", 0)
        losses[0] = 1
        with pytest.raises(InputError, match=r"is lost.*makes no second version"):
            server.send(bot)
