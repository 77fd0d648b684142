"""The second half of check-wheel: every library that the package depends on does its job once."""

import json
import re
import subprocess
import sys
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import gymnasium
import httpx
import nbformat
import openpyxl
from pyarrow import parquet

from hn_env import parallel_env
from hn_tournaments import collect, league, new, submit

CHECKOUT = Path(sys.argv[1])
PACKAGES = ("hn_env", "hn_agents", "hn_tournaments", "hn_train", "hn_server", "hn_cli")


def check_files():
    tracked = subprocess.check_output(["git", "ls-files"], cwd=CHECKOUT, text=True)
    for package, inside in re.findall(rf"^(?:\w+/)?({'|'.join(PACKAGES)})/(.*)", tracked, re.M):
        assert "site-packages" in files(package).parts, package
        assert (files(package) / inside).is_file(), f"{package}/{inside} is not installed"


def check_results():
    rows = json.loads(Path("results/leaderboard.json").read_text())["leaderboard"]
    ranked = {row["name"] for row in rows if row["status"] == "ok"}
    assert {"Thrifty", "agent", "looker", "champion", "master"} <= ranked
    assert "champion" in Path("results/report.html").read_text()


def check_environments():
    env = gymnasium.make("hn_env:HighHopes-v0")
    env.reset(seed=1)
    assert env.step(0)[0] in env.observation_space
    assert len(parallel_env().reset(seed=1)[0]) == 6


def check_data():
    collect(["half"] * 6, matches=10, seed=1, out="decisions.parquet")
    assert parquet.read_table("decisions.parquet").num_rows == 10 * 24 * 6


def check_league():
    league.init("league", matches=200)
    roster = openpyxl.Workbook()
    for row in (["Name", "Email"], ["North", "north@example.org"]):
        roster.active.append(row)
    roster.save("class.xlsx")
    assert [each.name for each in league.invite("league", roster="class.xlsx")] == ["North"]
    cell = nbformat.v4.new_code_cell(Path("my_bot.py").read_text())
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), "bot.ipynb")
    submit(["bot.ipynb"], to="league", name="North")
    league.grades("league")
    assert "North" in Path("league/grades.csv").read_text("utf-8-sig")
    new("kit")
    assert Path("kit/bot.py").is_file()


def check_server():
    command = ["hn", "serve", "league", "--port", "0", "--trusted"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = server.stderr.readline()
            if not find_spec("fastapi"):
                assert "pip install fastapi" in said, said
                return
            address = re.search(r"http://\S+", said)[0]
            assert "North" in httpx.get(address, trust_env=False, timeout=60).text
            token = league.invite("league", ["South"])[0].token
            upload = ["hn", "submit", "my_bot.py", "--to", address, "--token", token, "--json"]
            assert json.loads(subprocess.check_output(upload, timeout=300))["status"] == "ranked"
        finally:
            server.terminate()


def check_cluster():
    if find_spec("distributed"):
        from distributed import LocalCluster

        with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
            command = ["hn", "tournament", "my_bot.py", "--matches", "200", "--json", "--scheduler"]
            shown = subprocess.check_output([*command, cluster.scheduler_address], timeout=300)
        assert all(row["status"] == "ok" for row in json.loads(shown)["leaderboard"])


if __name__ == "__main__":
    for name, check in list(globals().items()):
        if name.startswith("check_"):
            check()
    print("The installed package works.")
