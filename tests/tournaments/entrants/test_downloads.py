"""A class's files, divided among its participants."""

from datetime import datetime
from pathlib import Path

import pytest

from handing_in import bot, notebook, write, zipped
from hn_agents.loading.importing import load_source
from hn_agents.trained.champion import WEIGHTS
from hn_env import InputError, Rules
from hn_tournaments import run_tournament
from hn_tournaments.entrants.hand_ins import read_hand_ins
from hn_tournaments.entrants.intake import Intake

HELPED = bot("helpers.LIMIT", "import helpers")
MOODLE = {
    "North Seat_11_assignsubmission_file_/my_bot.py": bot(1),
    "North Seat_11_assignsubmission_file_/tournament.toml": "",
    "North Seat_11_assignsubmission_onlinetext_/onlinetext.html": "Here it is",
    "North Seat_12_assignsubmission_file/hw.ipynb": notebook(bot(2)),
    "Юг_13_assignsubmission_file_my_bot.py": HELPED,
    "Юг_13_assignsubmission_file_helpers.py": "LIMIT = 3",
    "Participant_14_assignsubmission_file_/hw.zip": zipped({"hw/bot.py": bot(4)}),
    "East_15_assignsubmission_file_/hw.zip": zipped({"bot.py": bot(5), "../bot.py": ""}),
    "West_16_assignsubmission_onlinetext_/onlinetext.html": "Sorry",
    "__MACOSX/West_16_assignsubmission_file_/._x.py": "\0",
    "marks.csv": "",
}
CANVAS = {
    "seatnorth_21_501_my_bot.py": bot(0),
    "seatnorth_21_601_my_bot-1.py": bot(1),
    "seatsouth_LATE_22_602_my_bot-2.py": HELPED,
    "seatsouth_LATE_22_603_helpers-1.py": "LIMIT = 2",
    "seatsouth_23_604_hw-1.zip": zipped({"x.py": bot(3)}),
    "seatwest_24_text.html": "Sorry",
}


def read(paths, scratch):
    """By participant, what the bot bids, or why it is refused."""
    return {
        (who.id, who.name, who.late) if (who := each.participant).course else who.name: each.refusal
        or load_source(each.source)[0]().bid(None)
        for each in read_hand_ins(paths, scratch / "scratch")
    }


@pytest.fixture(params=["zipped", "zipped again", "unpacked", "in a folder", "one by one"])
def download(request, tmp_path):
    def make(files):
        folder = tmp_path / "class"
        if request.param == "zipped again":
            files = {f"Week 1/{name}": contents for name, contents in files.items()}
        if request.param in ("unpacked", "one by one"):
            write(folder, files)
            entered = [path for path in folder.iterdir() if path.name[-4:] not in (".csv", "COSX")]
            return [folder] if request.param == "unpacked" else entered
        write(folder, {"all.zip": zipped(files)})
        return [folder if request.param == "in a folder" else folder / "all.zip"]

    return make


def test_a_moodle_download(download, tmp_path):
    paths = download(MOODLE)
    found = read(paths, tmp_path)
    assert "leads outside" in found.pop(("15", "East", False))
    assert "holds no file" in found.pop(("16", "West", False))
    assert found == {
        ("11", "North Seat", False): 1,
        ("12", "North Seat", False): 2,
        ("13", "Юг", False): 3,
        ("14", "Participant 14", False): 4,
    }
    names = {"North Seat (11)", "North Seat (12)", "Юг", "Participant 14", "East", "West"}
    assert {entry.name for entry in Intake(tmp_path).many(paths, False)} == names


def test_a_canvas_download(download, tmp_path):
    found = read(download(CANVAS), tmp_path)
    assert "holds no file" in found.pop(("24", "seatwest", False))
    assert found == {
        ("21", "seatnorth", False): 1,
        ("22", "seatsouth", True): 2,
        ("23", "seatsouth", False): 3,
    }


def test_an_anonymous_canvas_download(download, tmp_path):
    files = {
        "anon_aB3xZ_701_mine.py": HELPED,
        "anon_aB3xZ_702_helpers.py": "LIMIT = 1",
        "LATE_anon_Qr7Tm_703_bot.py": bot(2),
        "anon_40913_704_bot.py": bot(3),
    }
    assert read(download(files), tmp_path) == {
        (code, f"Participant {code}", code == "Qr7Tm"): limit
        for limit, code in enumerate(["aB3xZ", "Qr7Tm", "40913"], 1)
    }


def test_a_blackboard_download_counts_each_ones_last_attempt(download, tmp_path):
    first, second = (f"Week_2_n_seat_attempt_2030-03-0{day}-10-11-12" for day in (1, 2))
    files = {
        f"{first}.txt": "Name: North Seat (n_seat)\nAssignment: Week_2 (bots)",
        f"{first}_bot.py": bot(0),
        f"{second}.txt": "Name: North Seat (n_seat)",
        f"{second}_my_bot.py": HELPED,
        f"{second}_helpers.py": "LIMIT = 1",
        "Week_2_s_seat_attempt_2030-03-01-09-00-00_bot.py": bot(2),
    }
    paths = download(files)
    found = {("n_seat", "North Seat", False): 1, ("s_seat", "s_seat", False): 2}
    assert read(paths, tmp_path) == found
    north = read_hand_ins(paths, tmp_path / "again")[0]
    times = [each.participant.at for each in (*north.earlier, north)]
    assert times == [datetime(2030, 3, day, 10, 11, 12) for day in (1, 2)]
    assert north.notes == ("This is the last of 2 attempts.",)


@pytest.mark.parametrize("joint", ["/", " - "])
def test_a_brightspace_download_is_ordered_by_time_and_not_by_name(download, tmp_path, joint):
    times = [
        "Feb 28, 2030 111 PM",
        "Apr 2, 2030 1205 AM",
        "Apr 2, 2030 111 AM",
        "2 Apr 2030 1159",
    ]
    files = {f"11-5 - North-Seat - {at}{joint}bot.py": bot(n) for n, at in enumerate(times)}
    files |= {f"12-5 - South - {day} Mai 2030 1200{joint}bot.py": bot(day) for day in (9, 10)}
    files |= {f"13-5 - Teams - Red - 9 Mai 2030 1200{joint}bot.py": bot(5)}
    paths = download(files)
    found = read(paths, tmp_path)
    assert "2 attempts, and the date" in found.pop(("12", "South", False))
    assert found == {("11", "North-Seat", False): 3, ("13", "Teams - Red", False): 5}
    earlier = read_hand_ins(paths, tmp_path / "again")[0].earlier
    assert [f"{each.participant.at:%d %H:%M}" for each in earlier] == [
        *("28 13:11", "02 00:05", "02 01:11")
    ]


@pytest.mark.parametrize(
    ("limits", "teams"),
    [
        ({"Red_31": 1, "Default group": 2}, {"Red": [], "Default group": []}),
        (
            {"Red-1-North_7": 1, "Red-1-South-East_8": 1, "Red-2-West_9": 2},
            {"Red-1": ["North", "South-East"], "Red-2": ["West"]},
        ),
        ({"North-East_7": 1, "North-West_8": 2}, {"North-East": [], "North-West": []}),
        ({f"Osallistuja_{n}": n for n in (1, 2, 3)}, {f"Participant {n}": [] for n in (1, 2, 3)}),
    ],
    ids=["groups", "older groups", "hyphens", "blind"],
)
def test_what_a_whole_moodle_download_shows(tmp_path, limits, teams):
    files = {f"{name}_assignsubmission_file/bot.py": bot(n) for name, n in limits.items()}
    found = read_hand_ins(write(tmp_path / "class", files), tmp_path / "scratch")
    authors = [each.participant for each in found if each.source]
    assert len(authors) == len(teams)
    assert {who.name: [member.name for member in who.members] for who in authors} == teams


@pytest.mark.parametrize("names", [["bot_2024_10_15"], ["ppo_32_500_a", "ppo_64_500_a"]])
def test_a_date_or_a_setting_in_a_name_is_not_taken_for_canvass_numbers(tmp_path, names):
    folder = write(tmp_path / "bots", {f"{name}.py": bot(1) for name in names})
    assert list(read(folder, tmp_path)) == names


def test_a_path_that_leaves_a_download_counts_against_its_owner_alone(tmp_path):
    files = {f"{name}_assignsubmission_file_/a.py": bot(1) for name in ("A_1", "B_2", "C_3")}
    files |= {"A_1_assignsubmission_file_/../../x": "", "../B_2_assignsubmission_file_/x": ""}
    found = read(write(tmp_path, {"all.zip": zipped(files)}) / "all.zip", tmp_path)
    assert ["leads outside" in str(each) for each in found.values()] == [True, True, False]


def test_an_unpacked_link_to_a_rival_is_refused(tmp_path):
    write(tmp_path / "all", {f"{n}_assignsubmission_file/a.py": bot(1) for n in ("A_1", "B_2")})
    own, rival = sorted((tmp_path / "all").iterdir())
    (own / "b.txt").symlink_to(rival / "a.py")
    assert ["leads outside" in str(each) for each in read(own.parent, tmp_path).values()] == [1, 0]


@pytest.mark.parametrize("packed", [False, True])
def test_a_plain_collection(tmp_path, packed):
    files = {
        "north.py": HELPED,
        "helpers.py": "LIMIT = 1",
        "bot_2_10_final.py": bot(2),
        "south/hw/mine.py": bot(3),
        "east.zip": zipped({"mine.py": bot(4)}),
        "west.ipynb": notebook(bot(5)),
        "group/a/bot.py": bot(6),
        "group/b/mine.py": bot(7),
        "undecided/a.py": bot(0),
        "undecided/b.py": bot(8),
        "drafts/v1/bot.py": bot(0),
        "drafts/v2/bot.py": bot(8),
        "handout.pdf": "",
    }
    folder = write(tmp_path / "class", {"all.zip": zipped(files)} if packed else files)
    found = read(folder / "all.zip" if packed else folder, tmp_path)
    assert all("holds 2 bots" in found.pop(name) for name in ("undecided", "drafts"))
    names = ["north", "bot_2_10_final", "south", "east", "west", "a", "b"]
    assert found == dict(zip(names, range(1, 8), strict=True))


def test_bots_in_other_languages_are_each_one_entry(tmp_path):
    program = {"bot.toml": 'command = "node bot.js"', "bot.js": "", "a.py": bot(1), "b.py": bot(2)}
    files = {"north.zip": zipped(program), **{f"south/{name}": "" for name in ("bot.toml", "b.c")}}
    found = read_hand_ins(write(tmp_path / "class", files), tmp_path / "scratch")
    assert [Path(each.source.location).name for each in found] == ["north", "south"]
    (alone,) = read_hand_ins(tmp_path / "class" / "north.zip", tmp_path / "scratch")
    assert {path.name for path in Path(alone.source.location).iterdir()} == set(program)


def test_one_persons_project_is_no_collection(tmp_path):
    files = {"mine.py": HELPED, "helpers.py": "LIMIT = 7", "test_mine.py": bot(1)}
    files["model.zip"] = zipped({"data": "", "policy.pth": ""})
    write(write(tmp_path / "hw", files).parent, {"hw2.zip": zipped(files)})
    assert read([tmp_path / "hw", tmp_path / "hw2.zip"], tmp_path) == {"hw": 7, "hw2": 7}


def test_namesakes_outside_a_course_block_only_each_other(tmp_path):
    files = {"a/mine.py": bot(1), "b/mine.py": bot(2), "other.py": bot(3)}
    found = read_hand_ins([write(tmp_path, files) / name for name in files], tmp_path / "scratch")
    assert ["--name" in (each.refusal or "") for each in found] == [True, True, False]


def test_a_download_plays_and_resumes_and_shows_who_was_refused(tmp_path):
    download = write(tmp_path, {"all.zip": zipped(MOODLE)}) / "all.zip"
    keywords = {"rules": Rules(3), "matches": 30, "baselines": False, "in_process": True}
    result = run_tournament(download, **keywords, out=tmp_path / "out")
    playing = {row.name for row in result.leaderboard if row.status == "ok"}
    assert playing == {"North Seat (11)", "North Seat (12)", "Юг", "Participant 14"}
    assert "leads outside" in result["East"].reason
    for entrants in (download, ()):
        again = run_tournament(entrants, out=tmp_path / "out", resume=True, in_process=True)
        assert again.leaderboard == result.leaderboard
    download.write_bytes(zipped({**MOODLE, "Юг_13_assignsubmission_file_helpers.py": "LIMIT = 9"}))
    with pytest.raises(InputError, match=r"Юг_13.* has changed"):
        run_tournament(out=tmp_path / "out", resume=True)


def test_a_model_or_an_analysis_among_bots_is_no_entrant(tmp_path, caplog):
    files = {"a.py": bot(1), "b.ipynb": notebook(bot(2)), "plots.ipynb": notebook("1")}
    write(tmp_path / "bots", {**files, "model.zip": zipped({"data": "", "policy.pth": ""})})
    entries = Intake(tmp_path).one(tmp_path / "bots")
    assert [entry.source.trail[-1] for entry in entries] == ["a", "b"]
    assert "plots.ipynb" in caplog.text


def test_the_seeds_of_one_training_are_a_family(tmp_path):
    family = {"family.toml": "", "seed-1/policy.safetensors": WEIGHTS.read_bytes()}
    for folder in ("a/ppo", "b/ppo", "long"):
        write(tmp_path / "runs" / folder, family)
    intake = Intake(tmp_path)
    found = {entry.name: entry.family for entry in intake.one(tmp_path / "runs")}
    assert found == {f"{name}/seed-1": name for name in ("ppo (a)", "ppo (b)", "long")}
    assert intake.one(tmp_path / "runs/long/seed-1")[0].family is None


def test_too_many_entrants_are_refused_before_any_is_copied(tmp_path):
    write(tmp_path / "bots", {f"{number}.py": "" for number in range(1_995)})
    with pytest.raises(InputError, match="at most 2,000 entrants"):
        Intake(tmp_path).many(tmp_path / "bots", baselines=True)
    assert [path.name for path in tmp_path.iterdir()] == ["bots"]
