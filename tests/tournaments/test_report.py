"""The report, in a real browser, and the files beside it."""

import csv
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import made_up
from browsing import PHONE, PROJECTOR, chromium, fits, violations, watching
from hn_agents import Half, Pacer, Random
from hn_env import Rules
from hn_tournaments import run_tournament, write_report
from hn_tournaments.report.files import remove_files, write_files
from hn_tournaments.report.page import render_page
from hn_tournaments.results import FamilyRow, Final, Tie

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("report")]

HOSTILE = ["</script><img src=x onerror=alert(1)>", "=SUM(A1) & 50%+", "W" * 200]
FIVE = made_up.names_for(5)


class Faulty(Half):
    def bid(self, view):
        if view.lots_left == 1:
            raise ValueError("<b>bold</b>")
        return 3


def named(bot, name):
    bot.name = name
    return bot


@pytest.fixture(scope="module")
def page():
    """One for all the tests, since a new one costs more than most of them do."""
    with chromium() as browser:
        yield browser.new_page(offline=True)


@pytest.fixture
def visit(page, tmp_path):
    """Opens a folder's report, or a result's, on a phone and offline."""
    page.set_viewport_size(PHONE)
    page.emulate_media(media="screen", color_scheme="light")
    with watching(page):

        def open_report(source):
            if not isinstance(source, Path):
                (tmp_path / "report.html").write_text(render_page(source), encoding="utf-8")
                source = tmp_path
            page.goto((source / "report.html").as_uri())
            return page

        yield open_report


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    entrants = [
        named(bot, name) for bot, name in zip((Pacer(), Faulty(), Random()), HOSTILE, strict=True)
    ]
    options = {"baselines": False, "format": "duels", "matches": 300, "seed": 1, "in_process": True}
    return folder, run_tournament(entrants, out=folder, **options)


def focused(page):
    return page.evaluate("document.activeElement.textContent")


def in_sight(page, selector):
    box = page.locator(selector).bounding_box()
    return 0 <= box["y"] < page.viewport_size["height"] - 16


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

    page.press("#step", "End")
    table = page.get_attribute("table-picture svg", "aria-label")
    assert tuple(map(int, re.findall(r"score (\d+)", table))) == result.sample.deals[-1].scores

    for place, name in enumerate(names):
        page.click(f"#leaderboard [data-entrant] >> nth={place}")
        assert page.locator("#entrant h2:visible").inner_text() == name
        assert fits(page)
        page.click("#leave")


def test_the_first_screen_names_the_contenders_and_the_disqualified(visit):
    page = visit(made_up.result(["North", "East", "South"]))
    assert page.inner_text("h1") == "North and East are too close to call"
    assert "1 disqualified" in page.inner_text("header")
    assert "the buyer pays just over the second-highest limit" in page.inner_text("header")
    assert "if_ahead" not in page.inner_text("body")
    settle, leaders = page.locator("#leaderboard .note").all_inner_texts()
    assert "about 140,000 more matches each would settle it" in settle
    assert leaders.startswith("North leads on margin, but East wins most often")
    for link in page.locator("nav a").all():
        assert page.locator(link.get_attribute("href")).is_visible()


def test_an_entrant_has_a_view_of_its_own(visit):
    result = made_up.result(made_up.names_for(30))
    page, row = visit(result), result["bot_27"]
    page.press("#leaderboard a:text-is('bot_27'), #leaderboard a:has(:text-is('bot_27'))", "Enter")
    view = page.locator("#entrant:visible").inner_text()
    assert focused(page) == "bot_27"
    assert f"{abs(row.margin):.3f} ± 0.020" in view
    assert "bot_27, dealing" in view
    assert "Student 1, dealing" in view
    rivals = page.locator("#rivals tbody th").all_inner_texts()
    assert rivals == [each.name for each in result.leaderboard[:30] if each is not row]

    page.go_back()
    page.wait_for_selector("#overview")
    assert focused(page) == "bot_27"
    assert in_sight(page, ":focus")


def test_a_fault_is_found_from_its_row_and_from_its_folder(visit):
    result = made_up.result(made_up.names_for(30))
    faults = dict.fromkeys(made_up.names_for(30)[2:7], made_up.FAULT)
    page = visit(replace(result, first_faults=result.first_faults | faults))
    page.click("#leaderboard a:text-is('1 fault')")
    assert 'File "bot.py", line 7' in page.inner_text("#faults details[open]")
    assert page.locator("#faults details[open] b").all_inner_texts() == ["bot_3"]

    page.fill("#find", "south/")
    assert page.locator("#leaderboard [data-entrant]:visible").all_inner_texts() == ["Broken"]
    page.click("#leaderboard [data-entrant]:visible")
    view = page.locator("#entrant:visible").inner_text()
    assert "from south/bot.py" in view
    assert 'File "bot.py", line 7' in view


def test_two_hundred_entrants_are_read_by_keyboard(visit):
    result = made_up.result(made_up.names_for(200), scale=3000)
    page, rows = visit(result), result.leaderboard
    assert page.locator("#leaderboard .entrant").count() == 200
    page.focus("#heat td[tabindex='0']")
    for key in ("End", "ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    lead = rows[2].margin - rows[199].margin
    assert focused(page) == f"+{lead:,.0f}"
    assert f"bot_3 against {rows[199].name}: +{lead:,.3f}" in page.inner_text("#heat-reading")
    assert in_sight(page, "#heat-reading")

    labels = page.locator("#heat thead th div").all_inner_texts()
    assert len({label.split(" ", 1)[1] for label in labels}) == len(labels)
    colours = page.eval_on_selector_all(
        "#heat tbody tr:first-child td", "(cells) => cells.map((cell) => cell.style.background)"
    )
    assert len(set(colours)) == len(colours)

    overflowing = "(cells) => cells.filter((cell) => cell.scrollWidth > cell.clientWidth).length"
    assert not page.eval_on_selector_all(".board :is(td, th)", overflowing)
    page.set_viewport_size(PROJECTOR)
    assert not page.eval_on_selector_all(".board :is(td, th)", overflowing)
    size = "(label) => parseFloat(getComputedStyle(label).fontSize)"
    assert page.eval_on_selector("#heat th", size) >= 16
    page.emulate_media(media="print")
    adjusted = "(cell) => getComputedStyle(cell).printColorAdjust"
    assert page.eval_on_selector("#heat tbody td", adjusted) == "exact"


def test_charts_share_a_scale_and_agree_with_their_menus(visit):
    page = visit(made_up.result(FIVE, rules=Rules(deals=120)))
    axes, lines = "#bidding figure text", "#bidding figure polyline"
    before = (
        page.locator(axes).all_text_contents(),
        page.locator(lines).last.get_attribute("points"),
    )
    assert {"1–10", "mean over deals"} <= set(before[0])
    page.select_option("#chosen", index=3)
    page.select_option("#beside", "0")
    assert page.locator(axes).all_text_contents() == before[0]
    assert page.locator(lines).last.get_attribute("points") != before[1]
    assert "Student 1, dealing" in page.inner_text("#bidding .keys")
    assert "480 lots is too long" in page.inner_text("#sample")

    page.goto("about:blank")
    page.go_back()
    chosen = FIVE[int(page.input_value("#chosen"))]
    assert page.inner_text("#bidding .keys li >> nth=0") == f"{chosen}, not dealing"


def test_duels_by_wins_show_the_worst_share_and_the_whole_rival(visit):
    result = made_up.result(FIVE, "duels", "wins")
    share = result.leaderboard[0].worst_case.win_share
    assert visit(result).inner_text(".entrant .worst") == f"{share:.1%} among {FIVE[1]}"


def full_result():
    family = FamilyRow("ppo", FIVE[:2], 1.0, (0.5, 1.5), 0.17, (0.16, 0.18), ["solo"])
    alone = FamilyRow("solo", FIVE[2:3], 0.0, None, 0.16, None, [])
    final = Final(3, 320_000, 5, False, [Tie((1, 2), FIVE[:2])])
    flags = [made_up.feeds(FIVE[3], FIVE[0])]
    return made_up.result(FIVE, "duels", families=[family, alone], final=final, flags=flags)


def test_a_final_families_flags_and_standings_in_parts(visit):
    page = visit(full_result())
    assert f"Places 1 to 2 are tied between {FIVE[0]} and {FIVE[1]}." in page.inner_text("main")
    assert "+1.000 ± 0.500" in page.inner_text("#families")
    page.click("#flags summary")
    for shown in ("Student 4 may be feeding Student 1.", "It does 1.9 worse there.", "+0.550"):
        assert shown in page.inner_text("#flags")
    page = visit(replace(made_up.result(FIVE), seed=None, command=None, kept_share=0.9))
    assert "are incremental, with 90%" in page.inner_text("#reproduce")


@pytest.mark.parametrize(("scheme", "wide"), [("light", True), ("dark", False)])
def test_axe_finds_nothing(visit, scheme, wide):
    page = visit(full_result())
    page.emulate_media(color_scheme=scheme)
    if wide:
        page.set_viewport_size(PROJECTOR)
    page.press("#step", "End")
    page.click("#bidding summary")
    assert not violations(page)
    page.click("#leaderboard [data-entrant] >> nth=2")
    page.wait_for_selector("#entrant")
    assert not violations(page)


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
    assert f"'{HOSTILE[1]}" in cells
    assert HOSTILE[1] not in cells


def test_a_csv_that_is_open_in_excel_stops_nothing_else(tmp_path, monkeypatch, caplog):
    def replace_unless_open(draft, target, replace=Path.replace):
        if target.name == "leaderboard.csv":
            raise PermissionError(13, "Access is denied", str(draft))
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", replace_unless_open)
    write_files(made_up.result(FIVE, logs={"bot_3": "hello"}), tmp_path)
    written = {path.name for path in tmp_path.rglob("*") if path.is_file()}
    assert written == {"leaderboard.json", "report.html", "bot_3.bot.log"}
    assert "leaderboard.csv is out of date" in caplog.text
    (tmp_path / "evolution.html").touch()
    remove_files(tmp_path)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_the_search_minds_no_accents_and_says_when_nobody_matches(visit):
    page = visit(made_up.result(["Zoë", "Łukasz", *made_up.names_for(30)]))
    for typed, found in (("zoe", "Zoë"), ("LUK", "Łukasz")):
        page.fill("#find", typed)
        assert page.locator("#leaderboard [data-entrant]:visible").all_inner_texts() == [found]
        assert not page.is_visible("#disqualified")
    page.fill("#find", "nobody")
    assert page.inner_text("#not-found") == "No entrant matches “nobody”."
    assert not page.is_visible("#leaderboard .board")


def test_a_long_name_leaves_the_figures_in_view_on_a_phone(visit):
    page = visit(made_up.result(["introduction_to_reinforcement_learning_group7", *FIVE]))
    for table in ("#luck", "#heat"):
        box = page.locator(f"{table} tbody td >> nth=1").bounding_box()
        assert box["x"] + box["width"] < PHONE["width"]
