"""The picture of the table: its figures, its secrets, its room, and the files that it makes."""

import html
import json
import re
from dataclasses import replace
from itertools import combinations

import gymnasium
import numpy as np
import pytest
from PIL import Image

from cli import hn_here
from hn_agents import Fixed, Half, Pass, Random
from hn_env import Bot, InputError, Rules, record_match
from hn_env.auctions import AUCTIONS
from hn_env.envs.frames import latest_moment
from hn_env.picture import layout, pages, showing
from hn_env.picture.shapes import Box, Group, text_width
from hn_env.support.text import tokens

TABLES = [
    Rules(3, 2, auction="first_price", scoring="profit", chips_per_token=100),
    Rules(4, 2, auction="all_pay", scoring="profit", hold_back=1, add_proceeds="never"),
    Rules(7, 3, auction="second_price", scoring="stakes", add_proceeds="ask"),
    Rules(9, 2, purse=2, auction="english", add_proceeds="always"),
    Rules(10, 2, auction="open_outcry"),
]


def bidding(chips):
    return type("Steady", (Bot,), {"bid": lambda self, view: chips})


def one_lot(auction, *limits, **rules):
    rules = Rules(3, 1, auction=auction, **rules)
    return record_match([*map(bidding, limits)], rules, 0, ["North", "East", "West"])


@pytest.mark.parametrize("rules", TABLES, ids=lambda rules: rules.auction)
def test_every_figure_that_is_shown_is_the_engines(rules):
    seen = []

    class Witness(Random):
        def bid(self, view):
            seen.append(view)
            return super().bid(view)

    replay = record_match([Witness, *[Random] * (rules.players - 1)], rules, seed=3)
    moments = showing.moments_of(replay)
    offers = [moment for moment in moments if "is for sale" in moment.caption]
    for moment, view in zip(offers, seen, strict=True):
        assert tuple(seat.purse for seat in moment.seats) == view.purses
        assert tuple(seat.score for seat in moment.seats) == view.scores
        assert tuple(len(seat.hand) for seat in moment.seats) == view.cards
        assert (moment.till, moment.dealer, moment.lot) == (view.till, view.dealer, view.lot)
        assert sum(stake.chips for stake in moment.stakes) == view.stakes
    last = replay.deals[-1]
    assert tuple(seat.purse for seat in moments[-1].seats) == last.purses
    assert tuple(seat.score for seat in moments[-1].seats) == last.scores
    alone = showing.moments_of(replay, deal=rules.deals)[2:]
    assert alone == moments[-len(alone) :]


@pytest.mark.parametrize(
    ("auction", "caption", "says"),
    [
        ("english", "for 6: the buyer pays just over", ["limit 2", "limit 5", "pays 6 (limit 9)"]),
        ("first_price", "for 9, which was the highest", ["limit 2", "limit 5", "pays 9"]),
        ("second_price", "5: the buyer pays", ["limit 2", "limit 5", "pays 5 (limit 9)"]),
        ("all_pay", "too, 7 in all", ["pays 2", "pays 5", "pays 9"]),
        ("open_outcry", "for 6, as the last player", ["out at 2", "out at 5", "pays 6 (limit 9)"]),
    ],
)
def test_a_sale_says_how_its_price_came_about(auction, caption, says):
    moments = showing.moments_of(one_lot(auction, 2, 5, 9))
    (sale,) = (moment for moment in moments if "West buys" in moment.caption)
    assert caption in sale.caption
    assert [seat.says for seat in sale.seats] == says
    calls = [moment.caption for moment in moments if "The price is" in moment.caption]
    aloud = ["North drops out at 2. The price is 3, with East and West still in."]
    assert calls == (aloud if auction == "open_outcry" else [])


@pytest.mark.parametrize(
    ("auction", "limits", "others"),
    [
        ("english", (2, 5, 9), (2, 5, 17)),
        ("open_outcry", (2, 5, 9), (2, 5, 17)),
        ("first_price", (2, 5, 9), (2, 0, 9)),
        ("second_price", (2, 5, 9), (2, 5, 17)),
        ("second_price", (9, 0, 5), (9, 4, 5)),
    ],
)
def test_a_seat_sees_the_same_whatever_was_secret_from_it(auction, limits, others):
    first, second = one_lot(auction, *limits), one_lot(auction, *others)
    assert showing.embedded(first, seat=0) == showing.embedded(second, seat=0)
    assert showing.embedded(first) != showing.embedded(second)


def test_a_seat_sees_no_other_hand_and_nobody_sees_the_seed():
    replay = record_match([Half] * 6, Rules(deals=1), seed=918_273_645)
    deal = replay.deals[0]
    for moment in showing.moments_of(replay, seat=2):
        known = {*deal.hands[2], *(lot.card for lot in deal.lots), ""}
        known |= {stake.card for stake in moment.stakes}
        assert {card for seat in moment.seats for card in seat.hand} <= known
    assert showing.moments_of(replay, seat=2)[0].seats[2].hand == deal.hands[2]
    assert "918273645" not in showing.embedded(replay)


def extents(shape, x=0.0, y=0.0, scale=1.0):
    x, y = x + shape.x * scale, y + shape.y * scale
    if isinstance(shape, Group):
        for each in shape.shapes:
            yield from extents(each, x, y, scale * shape.scale)
    elif isinstance(shape, Box):
        yield x, y, x + shape.width * scale, y + shape.height * scale
    else:
        width, height = text_width(shape.text, shape.size * scale, shape.bold), shape.size * scale
        x -= width * {"start": 0, "middle": 0.5}[shape.anchor]
        yield x, y - height / 2, x + width, y + height / 2


@pytest.mark.parametrize("players", range(3, 11))
@pytest.mark.parametrize("tall", [False, True])
def test_long_names_and_large_sums_stay_in_the_picture(players, tall):
    rules = Rules(players, 1, purse=1_000_000, chips_per_token=10_000, hold_back=int(players == 4))
    names = [f"Wolfeschlegelsteinhausen-Montgomery the {seat}th" for seat in range(players)]
    moments = showing.moments_of(record_match([Random] * players, rules, 1, names), seat=1)
    floor = layout.floor_of(moments[0], tall)
    for moment in (moments[4], *moments[-2:]):
        assert len({seat.name for seat in moment.seats}) == players
        for left, top, right, bottom in extents(layout.draw(moment, floor)):
            assert 0 <= left <= right <= floor.width
            assert 0 <= top <= bottom <= floor.height
    assert len(floor.spots) == players
    for one, other in combinations(floor.spots, 2):
        assert abs(one.x - other.x) >= one.width or abs(one.y - other.y) >= 74


def labels(shape):
    if isinstance(shape, Group):
        return [text for each in shape.shapes for text in labels(each)]
    return [] if isinstance(shape, Box) else [shape.text]


def test_names_that_differ_in_the_middle_are_cut_where_they_differ():
    names = ["ppo-lr0.001-seed1", "ppo-lr0.003-seed1", "Population-North-Small"]
    names += ["Population-South-Small", "half", "half"]
    moment = showing.moments_of(record_match([Half] * 6, Rules(deals=1), 1, names))[0]
    shown = labels(layout.draw(moment, layout.floor_of(moment, False)))
    assert {"…001-seed1", "…003-seed1", "…North-Small", "…South-Small", "half#2"} <= set(shown)


@pytest.mark.parametrize(
    ("name", "viewer", "caption"),
    [("You Li", None, "You Li buys"), ("you", None, "You buy "), ("you", 1, "you buys")],
)
def test_a_name_is_not_taken_for_the_viewer(name, viewer, caption):
    replay = record_match([bidding(5), Pass, Pass], Rules(3, 1), 0, [name, "East", "West"])
    assert any(each.caption.startswith(caption) for each in showing.moments_of(replay, viewer))


@pytest.mark.parametrize(
    ("chips", "unit", "shown"),
    [(5, 4, "1.25"), (1, 8, "0.125"), (7, 100, "0.07"), (1, 3, "0.3"), (1500, 1, "1,500")],
)
def test_an_amount_is_exact_where_decimals_can_say_it(chips, unit, shown):
    assert tokens(chips, unit) == shown


def test_a_name_stays_text_in_a_page_and_in_a_notebook():
    replay = replace(one_lot("english", 1, 2, 3), names=("</script><b>", '"\x1b', "<!--"))
    frame = replay._repr_html_()
    page = html.unescape(re.fullmatch(r'<iframe [^>]* srcdoc="([^"<]*)"></iframe>', frame)[1])
    data = re.search(r'<script type="application/json">([^<]*)</script>', page)[1]
    described = json.loads(data)["scenes"][0]["description"]
    assert re.findall(r"(\S+): purse", described) == ["</script><b>", '"\\x1b', "<!--"]
    assert pages.digest(pages.script()) in page


def test_the_command_draws_a_gif_with_a_frame_for_each_moment(tmp_path):
    replay = one_lot("open_outcry", 2, 5, 9)
    replay.save(tmp_path / "match.json")
    hn_here("replay", tmp_path / "match.json", "--out", tmp_path / "match.GIF", "--seat", 1)
    with Image.open(tmp_path / "match.GIF") as gif:
        assert (gif.size, gif.n_frames) == ((880, 440), len(showing.moments_of(replay)))


def test_a_wrong_seat_is_refused_before_anything_is_saved(tmp_path):
    files = "--out", tmp_path / "match.html", "--save", tmp_path / "match.json"
    with pytest.raises(InputError, match="from 0 to 5"):
        hn_here("replay", "half", "--seat", 7, *files)
    assert not list(tmp_path.iterdir())


def test_what_cannot_be_drawn_is_refused(tmp_path):
    replay = record_match([Pass] * 3, Rules(3, deals=130), seed=0)
    for name, options, why in [
        ("match.mp4", {}, "is neither"),
        ("nowhere/match.gif", {}, "folder that exists"),
        ("match.gif", {}, "Choose one deal"),
        ("match.html", {"seat": 3}, "from 0 to 2"),
        ("match.html", {"deal": 0}, "from 1 to 130"),
    ]:
        with pytest.raises(InputError, match=why):
            replay.draw(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
    assert re.search(r"only as far as deal \d\d\.", showing.first_moments(replay)[-1].caption)


@pytest.mark.parametrize("auction", AUCTIONS)
def test_an_environments_frames_show_what_just_happened(auction):
    options = {"players": 5, "deals": 2, "auction": auction, "opponents": [Half, Fixed]}
    env = gymnasium.make("hn_env:HighHopes-v0", render_mode="rgb_array", **options).unwrapped
    env.reset(seed=4)
    first, moments, over = env.render(), [], False
    while not over:
        over = env.step(9)[2]
        news = env._news.by_table[0]
        moments.append(latest_moment(env.episodes.tables, 0, list("ABCDE"), news))
        assert tuple(seat.purse for seat in moments[-1].seats) == env.view().purses
    assert all(stake.card for stake in moments[-1].stakes)
    assert any("The price is" in each.caption for each in moments) == (auction == "open_outcry")
    assert not any("(limit" in seat.says for each in moments for seat in each.seats)
    last = env.render()
    assert (last.shape, last.dtype) == ((320, 640, 3), np.uint8)
    assert (first != last).any()
