from datetime import UTC, datetime, timedelta

import pytest

from hn_server.web.leaders_chart import leaders_chart
from hn_tournaments.league.serving import BestOfUpdate

START = datetime(2030, 2, 1, tzinfo=UTC)
NAMES = {1: "North", 2: "East", 3: "South"}


def update(day, *order, round=1):
    places = {id: place for place, id in enumerate(order, 1)}
    return BestOfUpdate(START + timedelta(day), round, places)


def test_the_axis_is_time_and_a_former_leader_keeps_a_row():
    rush = [update(90 + hour / 24, 2, 3, round=2) for hour in range(240)]
    chart = leaders_chart(
        [update(0, 1, 2), update(25, 2, 1), *rush, update(100, 3, 2, round=2)], NAMES, UTC
    )
    north, east, south = chart.strips
    assert [(each.name, each.led_for) for each in chart.strips][:2] == [
        ("North", "25 days"),
        ("East", "75 days"),
    ]
    day = 100 / 104
    assert north.first == [pytest.approx((0, 25 * day), abs=0.02)]
    assert east.first == [pytest.approx((25 * day, 75 * day), abs=0.02)]
    assert south.first == [pytest.approx((100 * day, 4 * day), abs=0.02)]
    assert north.near == [pytest.approx((25 * day, 65 * day), abs=1)]
    assert chart.new_rules == [pytest.approx(90 * day, abs=0.02)]
    assert chart.ticks[0] == (pytest.approx(21 * day, abs=0.02), "22 Feb")
    assert chart.zone == "UTC"


def test_it_ends_where_the_final_began():
    updates = [update(0, 1, 2), update(1, 2, 1), update(9, 3, 1)]
    chart = leaders_chart(updates, NAMES, UTC, final=START + timedelta(5))
    assert [(each.name, each.led_for) for each in chart.strips] == [
        ("North", "24 hours"),
        ("East", "4 days"),
    ]
    assert leaders_chart(updates[:1], NAMES, UTC) is None
