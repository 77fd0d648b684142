"""Trials, rivals and matches to watch: what they show, and that they change nothing."""

import shutil

import pytest

from classroom import wait_until
from hn_env import InputError, Rules
from hn_env.replay.match import Replay
from hn_tournaments import Habit, league
from hn_tournaments.execution.incremental import update_standings
from hn_tournaments.league import serving
from hn_tournaments.league.entering import uploads
from hn_tournaments.league.practice import trials, turns
from hn_tournaments.league.practice.rivals import differences
from leagues import author, configure, send, small_league, statuses, versions

# One deal of one lot, and the dealer keeps the till. Whoever buys the lot is 24 / 52 of a token
# ahead of each of the others, so the highest limit leads, at a margin of two thirds of that.
RULES = Rules(players=3, deals=1, add_proceeds="never")
CARD = 24 / 52


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    cup = small_league(tmp_path_factory.mktemp("cup"), rules=RULES, baselines=["pass"])
    send(cup, "North", "return 1")
    send(cup, "South", "return 5")
    serving.settle(cup)
    return cup


@pytest.fixture
def cup(played, tmp_path):
    return serving.League(shutil.copytree(played.folder, tmp_path / "cup"))


def tried(cup, name, body, **more):
    trial = send(cup, name, body, trial=True, **more)
    assert serving.practise(cup)
    return serving.find_upload(cup, trial.id)


def what_others_see(cup):
    files = {path.name: path.read_bytes() for path in cup.folder.glob("[lr]e[aps][dou]*.*")}
    assert {"results.sqlite", "report.html", "leaderboard.json"} <= files.keys()
    return files, serving.current_board(cup).document, serving.history(cup), serving.queue(cup)


def test_a_trial_gets_the_rank_that_entering_it_then_gives_and_changes_nothing(cup):
    before = what_others_see(cup)
    trial = tried(cup, "North", "print('mine')\nreturn 9")
    assert (trial.status, trial.trial["rank"], trial.entrants) == ("tried", 1, 3)
    assert trial.trial["margin"] == pytest.approx(CARD * 2 / 3)
    assert (trial.standing["version"], trial.standing["rank"]) == (1, 2)
    assert "mine" in trial.log
    assert what_others_see(cup) == before
    assert len(versions(cup, "North")) == 1
    assert not serving.practise(cup)

    with pytest.raises(serving.UploadRefused):
        serving.enter_trial(cup, author(cup, "South"), trial.id)
    entered = serving.enter_trial(cup, author(cup, "North"), trial.id)
    serving.settle(cup)
    entered = serving.find_upload(cup, entered.id)
    assert (entered.status, entered.rank, entered.version) == ("ranked", 1, 2)


def test_trials_have_their_own_quota_and_can_be_turned_off(cup):
    configure(cup, end="[uploads]\nper_hour = 1\ntrials_per_hour = 2")
    first, second = (send(cup, "East", f"return {n}", trial=True) for n in (1, 2))
    assert statuses(cup, first, second) == ["superseded", "queued"]
    with pytest.raises(serving.UploadRefused, match="try a bot 2 times an hour"):
        send(cup, "East", "return 3", trial=True)
    assert send(cup, "East", "return 3").status == "queued"
    cup.settings_file.write_text(cup.settings_file.read_text().replace("hour = 2", "hour = 0"))
    with pytest.raises(serving.UploadRefused, match="takes no trials"):
        send(cup, "North", "return 3", trial=True)


def test_a_trial_is_taken_after_the_deadline_but_cannot_then_be_entered(cup):
    configure(cup, 'deadline = "2020-01-01 12:00 UTC"\nlate = "refuse"')
    trial = send(cup, "North", "return 9", trial=True)
    assert not trial.late
    trials.tell(cup, trial, "tried")
    with pytest.raises(serving.UploadRefused, match="takes no late entries"):
        serving.enter_trial(cup, author(cup, "North"), trial.id)


def test_only_the_latest_trials_keep_their_files(cup):
    sent = []
    for limit in range(5):
        sent.append(send(cup, "North", f"return {limit}", trial=True))
        trials.tell(cup, sent[-1], "tried")
    uploads.clear_finished(cup)
    kept = [serving.can_enter(cup, serving.find_upload(cup, each.id)) for each in sent]
    assert kept == [False, False, True, True, True]


def test_a_trial_that_fails_its_check_says_why_and_is_held_against_nobody(cup):
    trial = tried(cup, "North", "raise KeyError('oops')")
    assert trial.status == "refused"
    assert "KeyError: 'oops' (bot.py, line 5)" in trial.message
    assert serving.entry_of(cup, author(cup, "North")).author.refusal is None


@pytest.mark.slow
def test_a_trial_waits_behind_entries_and_gives_way_to_one_that_comes(cup, monkeypatch):
    def interrupted(workspace, *rest):
        send(cup, "South", "return 4")
        wait_until(lambda: workspace._interruption.stopped)
        return update_standings(workspace, *rest)

    trial = send(cup, "North", "return 3", trial=True)
    with monkeypatch.context() as patch:
        patch.setattr(trials, "update_standings", interrupted)
        assert serving.practise(cup)
    assert statuses(cup, trial) == ["queued"]
    assert not serving.practise(cup)
    serving.settle(cup)
    monkeypatch.setattr(turns, "MOST_SECONDS", 0)
    assert serving.practise(cup)
    assert "was stopped after" in serving.find_upload(cup, trial.id).message


@pytest.mark.slow
def test_a_trial_works_where_the_standings_have_a_seed_and_its_author_no_entry(cup):
    configure(cup, "seed = 7")
    serving.settle(cup)
    first, second = tried(cup, "East", "return 9"), tried(cup, "North", "return 9")
    assert (first.trial["rank"], first.entrants, first.standing) == (1, 4, None)
    assert (second.trial["rank"], second.entrants) == (1, 3)
    assert second.trial["margin"] == pytest.approx(CARD * 2 / 3)


def test_rivals_come_hardest_first_with_what_they_do_differently(played):
    south, passer = serving.rivals_of(serving.current_board(played), author(played, "North"))
    assert (south.name, south.rank, south.margin) == ("South", 1, pytest.approx(-CARD, abs=1e-4))
    assert "As the dealer, it buys 1.00 cards a deal, and you buy 0.00." in south.differences
    assert (passer.name, passer.margin, passer.differences) == ("pass", 0, [])


def test_a_price_is_a_mean_over_cards_and_the_largest_difference_comes_first():
    def habits(*deals):
        """As the dealer it buys nothing, and a seat deals in one deal of six."""
        dealing = [Habit("", deal, True, 0, None, 12) for deal in range(2)]
        return [*dealing, *(Habit("", deal, False, *each) for deal, each in enumerate(deals))]

    own, rival = habits((1.5, 2, 20), (0.5, 6, 12)), habits((0.9, 9, 20), (0.5, 9, 12))
    assert differences(own, rival, Rules()) == [
        "When another deals, it pays 9.00 tokens a card, and you pay 3.00.",
        "At the start, it buys 0.75 cards a deal, and you buy 1.25.",
        "When another deals, it buys 0.70 cards a deal, and you buy 1.00.",
    ]


def test_a_viewing_has_the_costliest_matches_on_fresh_draws_under_todays_names(cup):
    configure(cup, end="[uploads]\nviewings_per_hour = 1")
    before, north, south = what_others_see(cup), author(cup, "North"), author(cup, "South")
    for _ in range(2):
        serving.ask_to_watch(cup, north, "South")
    with pytest.raises(serving.UploadRefused, match="1 times an hour"):
        serving.ask_to_watch(cup, north, "pass")
    with pytest.raises(serving.UploadRefused, match="no rival called"):
        serving.ask_to_watch(cup, south, "South")
    assert serving.practise(cup)
    assert what_others_see(cup) == before
    assert serving.latest_viewing(cup, south, north) is None
    league.rename(cup.folder, "South", alias="Fox")
    viewing = serving.latest_viewing(cup, north, south)
    assert (viewing.status, viewing.played, len(viewing.matches)) == ("played", 60, 5)
    for match in viewing.matches:
        replay = Replay.from_dict(match.named(serving.current_board(cup)))
        assert (replay.names[match.seat], replay.names[match.rival_seat]) == ("North", "Fox")
        assert replay.deals[0].lots[0].limits[match.rival_seat] == 5
        assert match.cost == pytest.approx(CARD)


def test_the_organiser_watches_any_line_up(played):
    match = league.watch(played.folder, ["South", "all-in"], seed=3)
    assert match.names[:2] == ("South", "all-in")
    assert match.names[2] in ("North", "pass")
    assert match.deals[0].lots[0].limits[:2] == (5, 20)
    with pytest.raises(InputError, match="Did you mean 'South'"):
        league.watch(played.folder, "Soutj")
    with pytest.raises(InputError, match="3 seats"):
        league.watch(played.folder, ["pass"] * 4)
