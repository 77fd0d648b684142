"""The report, in a real browser, and the CSV."""

import csv
import shutil

import pytest
from playwright.sync_api import sync_playwright

from hn_agents import Half, Pacer, Random
from hn_env import Rules
from hn_tournaments import run_tournament, write_report

pytestmark = pytest.mark.xdist_group("report")

HOSTILE = ["</script><img src=x onerror=alert(1)>", "=SUM(A1)", "W" * 200]


class Faulty(Half):
    def bid(self, view):
        if view.lots_left == 1:
            raise ValueError("<b>bold</b>")
        return 3


def named(bot, name):
    bot.name = name
    return bot


@pytest.fixture(scope="module")
def browser():
    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if path is None:
        pytest.skip("There is no Chromium on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )


@pytest.fixture
def visit(browser):
    """Opens a report on a phone, offline, and then checks that nothing went wrong in it."""
    page = browser.new_page(viewport={"width": 360, "height": 740}, offline=True)
    trouble, requests = [], []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: trouble.append(dialog))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: requests.append(request.url))

    def open_report(folder):
        page.goto((folder / "report.html").as_uri())
        return page

    yield open_report
    assert not trouble
    assert len(requests) == 1
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.close()


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    entrants = [
        named(bot, name) for bot, name in zip((Pacer(), Faulty(), Random()), HOSTILE, strict=True)
    ]
    options = {"baselines": False, "format": "duels", "matches": 300, "seed": 1, "in_process": True}
    return folder, run_tournament(entrants, out=folder, **options)


def test_three_entrants_with_hostile_names(visit, hostile):
    folder, result = hostile
    page = visit(folder)
    names = [row.name for row in result.leaderboard]
    assert page.locator("#leaderboard [data-entrant]").all_inner_texts() == names
    assert page.locator("img, pre b").count() == 0
    assert "ValueError: <b>bold</b>" in page.inner_text("#faults pre >> nth=0")
    assert "seed=1" in page.inner_text("#reproduce")

    page.hover("#heat tbody tr >> nth=0 >> td >> nth=2")
    meeting = next(m for m in result.head_to_head if (m.name, m.rival) == (names[0], names[2]))
    assert f"among {names[2]}: " in page.inner_text("#heat-reading")
    assert f"{abs(meeting.margin):.3f} ±" in page.inner_text("#heat-reading")

    before = page.inner_html("#price")
    page.select_option("#chosen", index=2)
    assert page.inner_html("#price") != before

    page.click("#next")
    assert f"buys it for {result.sample.deals[0].lots[0].price}." in page.inner_text("#story")
    page.press("#step", "End")
    scores = page.locator("#seats tbody td:nth-child(4)").all_inner_texts()
    assert tuple(map(int, scores)) == result.sample.deals[-1].scores


def test_two_hundred_entrants(visit, tmp_path):
    entrants = [named(Random(), f"bot {number}") for number in range(200)]
    run_tournament(
        entrants,
        baselines=False,
        rules=Rules(deals=1),
        matches=1,
        out=tmp_path,
        in_process=True,
        seed=1,
    )
    page = visit(tmp_path)
    assert page.locator("#leaderboard .entrant").count() == 200
    assert page.evaluate("document.querySelectorAll('#heat td').length") == 200 * 200


def test_a_run_in_progress_shows_no_seed(visit, tmp_path):
    def look(standings):
        if write_report(tmp_path / "run").bids:
            shutil.copy(tmp_path / "run" / "report.html", tmp_path)

    run_tournament(
        ["half", "pass"],
        baselines=False,
        matches=60,
        seed=424242424242,
        out=tmp_path / "run",
        progress=look,
    )
    assert "Still playing" in visit(tmp_path).inner_text("h1")
    assert "424242424242" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "--seed 424242424242" in (tmp_path / "run" / "report.html").read_text(encoding="utf-8")


def test_a_name_is_no_formula_in_the_csv(hostile):
    with (hostile[0] / "leaderboard.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for line in csv.reader(file) for cell in line]
    assert "'=SUM(A1)" in cells
    assert "=SUM(A1)" not in cells
