"""A league of many people and a term's history, which nobody played."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import made_up
from hn_tournaments import league
from hn_tournaments.league import serving, standings
from hn_tournaments.league.people.participants import everyone
from hn_tournaments.league.state import database
from hn_tournaments.league.state.rounds import PlayedVersion
from hn_tournaments.league.state.terms import Terms

BEGAN = datetime(2030, 2, 1, 9, tzinfo=UTC)


def term(folder, names, leaders, updates_a_day=3, **options):
    """`leaders` has each day's, and the others drift. Today's order is that of `names`."""
    cup = serving.League(league.init(folder, **options).parent)
    league.invite(folder, names)
    ids = {each.name: id for id, each in everyone(cup).items()}
    chance, form = random.Random(2), {name: -n + 0.0 for n, name in enumerate(names)}
    turns = len(leaders) * updates_a_day
    with database.writing(folder) as db:
        for turn in reversed(range(turns)):
            at, leader = BEGAN + timedelta(turn / updates_a_day), leaders[turn // updates_a_day]
            form[leader] = max(form.values()) + 1
            db.execute("INSERT INTO updates VALUES (?, 1, ?)", (turn + 1, at.isoformat()))
            order = enumerate(sorted(names, key=form.get, reverse=True), 1)
            rows = [(turn + 1, ids[name], rank) for rank, name in order]
            db.executemany("INSERT INTO ranks VALUES (?, ?, 1, NULL, ?, 0, 0)", rows)
            form[leader] -= 2
            form[chance.choice(names)] += chance.gauss(-4, 14)
    (store := folder / "made up" / "results.sqlite").parent.mkdir()
    store.touch()
    field = {name: PlayedVersion(ids[name], 1) for name in names}
    result = made_up.result(names)
    result = replace(result, leaderboard=result.leaderboard[:-1])
    standings._show(cup, Terms.of(cup.settings(), folder), field, result, store)
    with database.writing(folder) as db:
        query = "UPDATE updates SET at = ? WHERE id > ?"
        db.execute(query, ((BEGAN + timedelta(len(leaders))).isoformat(), turns))
    return cup
