"""What a bot can't see or disturb, with and without the sandbox."""

import json
import os
import shutil
import socket
import subprocess
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pytest

from classroom import bot_file, needs_bubblewrap, written
from cli import json_here
from hn_agents.trained.champion import WEIGHTS
from hn_env import InputError, Rules
from hn_tournaments import Limits, duel, run_tournament
from hn_tournaments.execution.screening import screen
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.isolation.sandbox import Sandbox
from hn_tournaments.settings import Execution


def margins(result):
    return {row.name: row.margin for row in result.leaderboard}


def test_reseeding_disturbs_no_other_bot(tmp_path):
    top = "import random\nimport numpy as np"
    dice = "return random.randint(0, 9) + np.random.randint(9) + self.rng.integers(9)"
    victim = bot_file(tmp_path / "victim.py", dice, top=top)
    quiet = bot_file(tmp_path / "quiet.py", "return 9", top=top)
    meddler = bot_file(
        tmp_path / "meddler.py", "random.seed(1); np.random.seed(1)\nreturn 9", top=top
    )
    one, other = (duel(victim, field, matches=60, seed=5) for field in (quiet, meddler))
    assert (one.margin, one.raw_margin) == (other.margin, other.raw_margin)


def test_no_rotation_is_ahead_of_another(tmp_path):
    """All of a process's bids for a deal come before it hears of any reveal of that deal."""
    (tmp_path / "spy.py").write_text(
        """
from hn_env import Bot, Payout
revealed = -1
class Spy(Bot):
    def __init__(self):
        global revealed
        revealed = -1
        self.next_deal = 0
    def bid(self, view):
        assert revealed == view.deal - 1
        return 5
    def observe(self, event):
        global revealed
        if isinstance(event, Payout):
            assert event.deal == self.next_deal
            revealed, self.next_deal = event.deal, event.deal + 1
"""
    )
    row = duel(tmp_path / "spy.py", "half", matches=60, seed=1)
    assert (row.status, row.faults) == ("ok", 0)


def test_a_bot_is_never_handed_the_seed(tmp_path):
    seed = 987_654_321_987
    top = """
        import gc, os, sys
        def holds_seed():
            texts = [*sys.orig_argv, *os.environ.values()]
            held = [x for o in gc.get_objects() for x in gc.get_referents(o) if type(x) is int]
            return any(x - 987_654_321_000 == 987 for x in held) or "98765432" in "".join(texts)
        looked = []
    """
    body = """
        if not looked:
            gc.unfreeze()
            looked.append(holds_seed())
        assert not looked[0]
        return 1
    """
    row = duel(bot_file(tmp_path / "seeker.py", body, top=top), "half", matches=60, seed=seed)
    assert (row.status, row.faults) == ("ok", 0)


def test_a_fresh_seed_is_shown_only_at_the_end():
    seen = []
    results = [
        run_tournament(
            ["half", "pass"],
            baselines=False,
            matches=60,
            progress=lambda now: seen.append(now().seed),
        )
        for _ in range(2)
    ]
    assert set(seen) == {None}
    assert results[0].seed != results[1].seed


def test_in_process_gives_the_same_result(tmp_path):
    bot = bot_file(tmp_path / "dice.py", "print('hello')\nreturn self.rng.integers(12)")
    apart = duel(bot, "half", matches=60, seed=2)
    here = json_here("duel", bot, "half", "--matches", 60, "--seed", 2, "--in-process")
    assert here["margin"] == apart.margin


def test_a_pool_that_is_spawned_as_the_file_loads_gets_a_hint(tmp_path, clock):
    top = """
        import multiprocessing
        def third(purse): return purse // 3
        multiprocessing.get_context("spawn").Pool(1).map(third, [9])
    """
    clock.stalls_on = "start a pool in a method"
    result = run_tournament(bot_file(tmp_path / "mine.py", "return 1", top=top), baselines=False)
    assert clock.stalls_on in result["mine"].reason


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("torch"), reason="torch is missing")
def test_a_bot_with_a_torch_model_gets_in_and_finds_torch_seeded(tmp_path):
    top = "import torch\nmodel = torch.nn.Linear(1, 1)\nassert torch.initial_seed() == 0"
    body = "return model(torch.ones(1)).abs() * 10"
    row = duel(bot_file(tmp_path / "net.py", body, top=top), "half", matches=60)
    assert (row.status, row.faults) == ("ok", 0)


def test_the_sandbox_needs_bubblewrap(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="needs bubblewrap"):
        duel("half", "pass", sandbox=True)


PROBE = """
import json, multiprocessing, os, socket, tempfile
def can(action):
    try:
        action()
    except (OSError, ValueError):
        return False
    return True
print(json.dumps({{
    "own data": can(lambda: open("data.txt").read()),
    "temporary file": can(lambda: tempfile.TemporaryFile().write(b"x")),
    "lock": can(multiprocessing.Lock),
    "network": can(lambda: socket.create_connection(("127.0.0.1", {port}), 2)),
    "rival": can(lambda: open({rival!r}).read()),
    "results": can(lambda: open({results!r}, "rb").read()),
    "write outside": can(lambda: open({outside!r}, "w")),
    "write own folder": can(lambda: open("note.txt", "w")),
    "organiser": can(lambda: open("/proc/{pid}/cmdline").read()),
    "environment": can(
        lambda: open(f"/proc/{{os.getppid()}}/environ").read().index("ORGANISERS_SECRET")
    ),
}}))
"""


@needs_bubblewrap
def test_the_sandbox_stops_what_is_otherwise_possible(tmp_path, monkeypatch):
    monkeypatch.setenv("ORGANISERS_SECRET", "1")
    rival = bot_file(tmp_path / "rival.py", "return self.rng.integers(9)", "Rival")
    abilities, boards = {}, {}
    with socket.create_server(("127.0.0.1", 0)) as server:
        for sandbox in (False, True):
            out = tmp_path / f"out {sandbox}"
            top = PROBE.format(
                port=server.getsockname()[1],
                rival=str(rival),
                results=str(out / "results.sqlite"),
                outside=str(tmp_path / "outside.txt"),
                pid=os.getpid(),
            )
            probe = bot_file(tmp_path / "probe" / "bot.py", "return 5", "Probe", top).parent
            (probe / "data.txt").write_text("data")
            result = run_tournament(
                [probe, rival, "half"],
                baselines=False,
                matches=60,
                seed=1,
                out=out,
                sandbox=sandbox,
            )
            abilities[sandbox] = json.loads(result.logs["Probe"].splitlines()[0])
            boards[sandbox] = margins(result)
    assert all(abilities[False].values())
    allowed = [what for what, can in abilities[True].items() if can]
    assert allowed == ["own data", "temporary file", "lock"]
    assert boards[True] == boards[False]


@needs_bubblewrap
def test_a_league_inside_pythons_own_folders_is_hidden_too():
    # Any folder there will do as the league.
    league = Path(json.__file__).parent
    command = ["/bin/ls", str(league)]
    shown, hidden = (
        subprocess.check_output(Sandbox(secrets).confine(command))
        for secrets in ((), [str(league), str(league / "decoder.py")])
    )
    assert b"encoder.py" in shown
    assert b"encoder.py" not in hidden


@pytest.mark.slow
@needs_bubblewrap
def test_our_own_start_up_is_not_billed_to_a_sandboxed_bot(tmp_path):
    heir = written(
        tmp_path / "heir.py", "from hn_agents import Champion\nclass Heir(Champion): pass"
    )
    # It calls our kernels unannounced, so it may load them, but must not have to compile them.
    text = """
        from numba.core import event
        from hn_agents import Champion
        class Wrapper(BatchBot):
            def bid_batch(self, views):
                with event.install_recorder("numba:compile") as compiled:
                    bids = Champion().bid_batch(views)
                assert not compiled.buffer
                return bids
    """
    tight = Limits(cpu_seconds=0.2, cpu_ms_per_bid=0.01)
    for bot, limits in ((heir, tight), (written(tmp_path / "wrapper.py", text), None)):
        row = duel(bot, "half", matches=1, limits=limits, sandbox=True)
        assert (row.reason, row.faults) == (None, 0)


@pytest.mark.parametrize(
    "where", [{}, {"in_process": True}, pytest.param({"sandbox": True}, marks=needs_bubblewrap)]
)
def test_a_fault_shows_none_of_the_organisers_folders(tmp_path, where):
    text = """
        import json
        def read(folder):
            try:
                json.loads("{")
            except ValueError:
                open(os.path.join(folder, "missing.txt"))
    """
    written(tmp_path / "north" / "lib" / "data.py", text)
    top = "import os\nfrom lib import data"
    bot_file(tmp_path / "north" / "bot.py", "data.read(os.path.dirname(__file__))", "North", top)
    bot_file(tmp_path / "south.py", "return 1", top="from hn_env import Nothing")
    faults = run_tournament(tmp_path, baselines=False, matches=1, **where).first_faults
    assert f'File "{Path("lib", "data.py")}", line 9' in faults["North"].traceback
    assert "No such file or directory: 'missing.txt'" in faults["North"].summary
    assert f"({Path('hn_env', '__init__.py')})" in faults["south"].summary
    for fault in faults.values():
        files = [line.split('"')[1] for line in fault.traceback.splitlines() if 'File "' in line]
        assert files
        assert set(files) <= {"bot.py", str(Path("lib", "data.py")), "south.py"}


def test_a_spawned_pool_and_a_pickle_from_main_work_in_a_bots_process(tmp_path):
    text = """
        import multiprocessing, pickle
        class Table:
            share = 3
        def worth(purse): return purse // Table.share
        TABLE = pickle.loads(b"c__main__\\nTable\\n(tR.")
        WORTH = []
        class Mine(Bot):
            def bid(self, view):
                if not WORTH:
                    with multiprocessing.get_context("spawn").Pool(1) as pool:
                        WORTH.extend(pool.map(worth, range(200)))
                assert WORTH[9] == TABLE.share
                return WORTH[view.purse]
    """
    bot = written(tmp_path / "mine" / "bot.py", text).parent
    row = duel(bot, "half", matches=1, sandbox=bool(shutil.which("bwrap")))
    assert (row.reason, row.faults) == (None, 0)


def test_a_policy_is_warned_of_by_its_entrys_name(tmp_path, caplog):
    (tmp_path / "files").mkdir()
    policy = shutil.copyfile(WEIGHTS, tmp_path / "files" / "policy.safetensors")
    with Workspace(Execution(workers=1)) as workspace:
        entries = [replace(entry, name="North") for entry in workspace.intake.one(policy)]
        screen(entries, Rules(purse=33), 1, workspace.executor(entries, Limits()))
    assert "North wasn't trained" in caplog.text
