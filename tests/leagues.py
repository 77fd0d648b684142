"""Reaching into a league by people's names, as its server does by their ids."""

from contextlib import suppress

from classroom import bot_file
from hn_env import Rules
from hn_tournaments import CheckReport, Finding, league, submit
from hn_tournaments.league import serving
from hn_tournaments.league.entering import admission
from hn_tournaments.league.entering.turns import check_uploads
from hn_tournaments.league.people.participants import everyone

SMALL = {"rules": Rules(players=3, deals=1), "baselines": False, "matches": 30, "workers": 1}


def small_league(folder, **options):
    return serving.League(league.init(folder, **SMALL | options).parent)


def author(cup, name):
    """The id of whose entry is this person's. They are invited if they are new."""
    if not (found := [each for each in everyone(cup).values() if each.name == name]):
        league.invite(cup.folder, name)
        return author(cup, name)
    return found[0].author


def send(cup, name, body, filename="bot.py", top="", trial=False):
    file = bot_file(cup.arrivals() / "incoming", body, top=top)
    return serving.permit_upload(cup, author(cup, name), trial=trial).receive(filename, file)


def versions(cup, name):
    return serving.versions(cup, author(cup, name))


def configure(cup, top="", end=""):
    cup.settings_file.write_text(f"{top}\n{cup.settings_file.read_text()}\n{end}")


def statuses(cup, *sent):
    return [serving.find_upload(cup, each.id).status for each in sent]


def by_name(cup, **options):
    return {each.name: each for each in league.status(cup.folder, **options).participants}


def take_turns(cup):
    """Check and store all that waits, and play nothing."""
    while check_uploads(cup, cup.settings(), cup.settings().execution()):
        pass


def hand_in(cup, path, name=None):
    """The verdicts of `hn submit`, which stops before it plays."""
    told = []

    def stop(verdicts):
        told.extend(verdicts)
        raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        submit(path, cup.folder, name=name, judged=stop)
    return told


def pass_every_check(monkeypatch):
    """For tests of what a league does with a bot that is sound, since a check takes a second."""

    def reports(workspace, copies, *_):
        return [CheckReport(each.name, [Finding("loads", True, "")]) for each in copies]

    monkeypatch.setattr(admission, "_reports", reports)
