"""A league's whole life on a real server, by the command and in a browser, with a kill in it."""

import os
import re
import shutil
import subprocess
from contextlib import ExitStack, suppress

import httpx
import psutil
import pytest
from playwright.sync_api import expect

from browsing import PROJECTOR, chromium, fits, violations, watched_page
from classroom import all_ended, bot_file, start_hn, wait_until
from cli import HN, hn, hn_json
from hn_env.support.files import write_whole

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("bwrap"), reason="There is no bubblewrap."),
]
expect.set_options(timeout=180_000)

SETTINGS = 'matches = 60\nincremental = true\nbaselines = ["pass"]\n'
# It runs wherever the file is imported, and says what it could reach.
PRYING = """
import pathlib, time
league = pathlib.Path({league!r})
try:
    (league / "imported").touch()
except OSError:
    pass
print("I see", [str(path) for path in league.rglob("*")])
time.sleep(1)
"""
DROP = """(text) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], "<i>dropped.py"));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


class Server:
    def __init__(self, league, log):
        self.league, self.log, self.port = league, log, 0

    def start(self):
        before = self.log.read_text().count("Serving") if self.log.exists() else 0
        command = [*HN, "serve", self.league, "--port", str(self.port), "--workers", "1"]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        wait_until(lambda: self.log.read_text().count("Serving") > before or self.process.poll())
        self.port = int(re.findall(r"http://127\.0\.0\.1:(\d+)", self.log.read_text())[-1])
        self.url = f"http://127.0.0.1:{self.port}"

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def runs_a_bot(self):
        with suppress(psutil.Error):
            return any(each.name() == "bwrap" for each in self.descendants())

    def kill(self):
        """The server alone, and without warning. All that it started must follow."""
        started = self.descendants()
        self.process.kill()
        self.process.wait()
        wait_until(lambda: all_ended(started))


def test_from_the_invitations_to_the_final(tmp_path):
    league = tmp_path / "league"
    hn("league", "init", league)
    (league / "tournament.toml").write_text(SETTINGS)
    invited = hn_json("league", "invite", league, "North", "South")
    north, south = (each["token"] for each in invited)
    server = Server(league, tmp_path / "server.log")
    with ExitStack() as stack:
        server.start()
        stack.callback(server.kill)
        assert "sandbox = true" in (league / "tournament.toml").read_text()
        browser = stack.enter_context(chromium())
        watcher = stack.enter_context(watched_page(browser, server.url, PROJECTOR))
        watcher.goto(server.url)
        expect(watcher.locator("#leaderboard")).to_contain_text("Nobody is ranked yet")

        # South signs in on a phone, and drops a bot that fails.
        page = stack.enter_context(watched_page(browser, server.url, color_scheme="dark"))
        page.goto(f"{server.url}/me")
        page.fill("[name=token]", south)
        page.keyboard.press("Enter")
        page.wait_for_selector("#upload")
        assert page.evaluate("document.cookie") == ""
        faulty = bot_file(tmp_path / "faulty.py", "raise KeyError('<b>my secret</b>')")
        page.evaluate(DROP, faulty.read_text())
        page.keyboard.press("Enter")
        expect(page.locator("#verdict")).to_contain_text("refused")
        expect(page.locator("#verdict pre").first).to_contain_text("line 5, in bid")
        assert page.locator("#verdict :is(i, pre b)").count() == 0

        # Two uploads are in hand when the server is killed.
        def send(path):
            page.set_input_files("[name=file]", path)
            page.click("#send")
            expect(page.locator("#verdict h3")).to_contain_text(path.name)

        prying = PRYING.format(league=str(league))
        bot_file(tmp_path / "north" / "bot.py", "return view.purse // 2", top=prying)
        variables = {**os.environ, "HN_TOKEN": north}
        follower = start_hn("submit", tmp_path / "north", "--to", server.url, env=variables)
        stack.callback(follower.kill)
        assert "Sent to" in follower.stderr.readline()
        send(bot_file(tmp_path / "one.py", "return 1"))
        wait_until(server.runs_a_bot)
        server.kill()
        server.start()
        assert re.search(r"Rank 1 of [23]", follower.communicate(timeout=240)[0])
        assert follower.returncode == 0
        expect(page.locator("#versions")).to_contain_text("rank 2")
        assert page.locator(".sent > :is(h3, summary) .tag").all_inner_texts()[::2] == [
            "ranked",
            "refused",
        ]
        assert [path.name for path in league.glob("submissions/*/v*")] == ["v1", "v1"]
        assert "I see []" in "".join(path.read_text() for path in league.glob("logs/*"))

        # South does worse, and goes back. Meanwhile no edit takes the server's sandbox away.
        confined = (league / "tournament.toml").read_text()
        write_whole(league / "tournament.toml", f"{SETTINGS}sandbox = false\n")
        send(bot_file(tmp_path / "none.py", "return 0"))
        expect(page.locator("#version-2")).to_contain_text("rank")
        page.click("#version-1 summary")
        page.click("#back-to-1")
        expect(page.locator("#version-3")).to_contain_text("rank 2")
        page.click("#next")
        expect(page.locator("#caption")).to_contain_text("Whoever takes")
        assert not violations(page)
        write_whole(league / "tournament.toml", confined)

        # North tries a bot from the terminal, which the server's worker plays when it is idle.
        trial = ("submit", bot_file(tmp_path / "t.py", "return 0"), "--trial", "--to", server.url)
        shown = hn(*trial, "--token", north).stdout
        assert re.search(r"It would rank [23] of 3.*This trial.*Your version 1", shown, re.DOTALL)

        # The watcher has followed all this without a reload, and seen nothing private.
        expect(watcher.locator("#leaderboard .entrant bdi")).to_have_text(
            ["North", "South", "pass"]
        )
        expect(watcher.locator("#history .strip path").first).to_be_attached()
        assert not violations(watcher)
        public = watcher.content() + httpx.get(f"{server.url}/api/leaderboard").text
        assert not re.search("my secret|I see|faulty", public)
        assert "I see" not in page.content()

        final = hn_json("league", "final", league, "--workers", "1")
        refused = hn("submit", faulty, "--to", server.url, "--token", south, code=1)
        assert "final" in refused.stderr
        expect(watcher.locator("#leaderboard h2")).to_have_text("The final: North wins")
        served = httpx.get(f"{server.url}/api/leaderboard").json()
        assert (served["leaderboard"], served["seed"]) == (final["leaderboard"], None)
        watcher.click("text=Projector")
        best = watcher.locator("#projector .entrant").first
        expect(best).to_contain_text(f"+{final['leaderboard'][0]['margin']:.3f}")
        assert best.evaluate("(row) => parseFloat(getComputedStyle(row).fontSize)") > 40
        assert not violations(watcher)
        page.goto(server.url)
        assert fits(page)

    assert not (league / "imported").exists()
    written = [server.log, *filter(os.path.isfile, league.rglob("*"))]
    assert not any(
        token.encode() in file.read_bytes() for file in written for token in (north, south)
    )
    assert "South: refused" in server.log.read_text()
    assert "Traceback" not in server.log.read_text()
