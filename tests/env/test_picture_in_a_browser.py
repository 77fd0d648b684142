"""The page that `hn replay --out` writes, offline."""

import pytest

from browsing import PROJECTOR, chromium, violations, watched_page
from hn_agents import Random
from hn_env import Rules, record_match
from hn_env.picture import showing


@pytest.mark.slow
def test_a_match_plays_pauses_and_steps_by_keyboard(tmp_path):
    replay = record_match([Random] * 10, Rules(10, 1, auction="open_outcry"), seed=1)
    replay.draw(tmp_path / "match.html")
    captions = [moment.caption for moment in showing.moments_of(replay)]
    with chromium() as browser, watched_page(browser, offline=True) as page:

        def at():
            return captions.index(page.inner_text("#caption").replace("\ufe0e", ""))

        page.clock.install(time=0)
        page.goto((tmp_path / "match.html").as_uri())
        page.clock.pause_at(10**6)
        assert page.get_attribute("svg", "viewBox").startswith("0 0 360 ")
        for key in ("Tab", "Tab", "ArrowRight", "ArrowRight", "ArrowLeft"):
            page.keyboard.press(key)
        assert at() == 1
        page.keyboard.press("Space")
        page.clock.run_for(6100)
        assert (at(), page.inner_text("#play")) == (2, "Pause")
        page.keyboard.press("Space")
        page.clock.run_for(60_000)
        assert (at(), page.inner_text("#play")) == (2, "Play")
        page.press("#step", "End")
        assert at() == len(captions) - 1
        page.clock.resume()
        assert not violations(page)
        page.set_viewport_size(PROJECTOR)
        page.wait_for_selector("svg[viewBox^='0 0 800']")

        # As a notebook shows it.
        (tmp_path / "notebook.html").write_text(replay._repr_html_(), encoding="utf-8-sig")
        page.goto((tmp_path / "notebook.html").as_uri())
        cell = page.frame_locator("iframe")
        cell.locator("#next").click()
        assert cell.locator("#caption").inner_text() == captions[1]
        assert cell.locator("html").evaluate("(root) => root.scrollHeight <= innerHeight")
