"""Whether a busy machine changes any verdict or figure for a class of honest but awkward bots.

Usage: python benchmarks/honest_class.py [idle] [busy]

It exits with 1 if a bot faults or is thrown out, or if the two leaderboards differ.
"""

import hashlib
import json
import subprocess
import sys
import tempfile
import textwrap
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hn_tournaments import run_tournament

MATCHES = 100
LOOPS = {"idle": 0, "busy": 4}

_HEADER = """\
import time
from pathlib import Path
from hn_env import BatchBot, Bot

def think(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass
"""
CLASS = {
    "sb3": """
        from stable_baselines3 import PPO
        from hn_env import CodedBot
        MODEL = PPO.load(Path(__file__).with_name("model.zip"), device="cpu")
        class Learned(CodedBot):
            def act(self, observations):
                return MODEL.predict(observations, deterministic=True)[0]
    """,
    "sleeper": """
        time.sleep(20)
        class SlowImport(Bot):
            def bid(self, view):
                return view.purse // 3
    """,
    "solver": """
        # Most of the time for one call, which on a busy machine takes longer than that.
        TABLE = []
        class Solver(Bot):
            def bid(self, view):
                if not TABLE:
                    TABLE.append(think(6))
                return view.purse // 4
    """,
    "searcher": """
        class Searcher(BatchBot):
            def bid_batch(self, views):
                think(0.001 * len(views))
                return views.purse // 2
    """,
    "planner": """
        class Planner(Bot):
            def __init__(self):
                think(0.01)
            def bid(self, view):
                return 2 * view.purse // view.lots_left
    """,
    "pooled": """
        import multiprocessing, numpy as np
        TABLE = np.ones(60_000_000)
        POOL = multiprocessing.Pool(4) if multiprocessing.get_start_method() == "fork" else None
        class Pooled(Bot):
            def bid(self, view):
                return 5 * TABLE[view.lot]
    """,
    "heir": """
        from hn_agents import Champion
        class Heir(Champion):
            pass
    """,
}


def hand_in(folder):
    from stable_baselines3 import PPO

    from hn_env.sb3 import LearnerVecEnv

    for name, text in CLASS.items():
        (folder / name).mkdir()
        (folder / name / "bot.py").write_text(_HEADER + textwrap.dedent(text), encoding="utf-8")
    PPO("MlpPolicy", LearnerVecEnv(1), seed=0, device="cpu").save(folder / "sb3" / "model.zip")


@contextmanager
def busy_loops(count):
    """Each in a session of its own, as a bot is, since Linux shares the cores out by session."""
    with ExitStack() as stack:
        loops = []
        for _ in range(count):
            command = [sys.executable, "-S", "-c", "while True: pass"]
            loops.append(stack.enter_context(subprocess.Popen(command, start_new_session=True)))
            stack.callback(loops[-1].kill)
        yield loops


def play(folder, machine):
    began = time.perf_counter()
    with busy_loops(LOOPS[machine]):
        result = run_tournament(folder, baselines=False, matches=MATCHES, seed=1)
    digest = hashlib.sha256(json.dumps(result.to_dict()["leaderboard"]).encode()).hexdigest()[:12]
    print(f"{machine}: {time.perf_counter() - began:.0f} s, leaderboard {digest}")
    for row in result.leaderboard:
        print(f"  {row.name:<12}{row.reason or f'{row.margin:+.4f}, {row.faults} faults'}")
    return digest, all(row.status == "ok" and not row.faults for row in result.leaderboard)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        hand_in(Path(scratch))
        runs = {play(Path(scratch), machine) for machine in sys.argv[1:] or LOOPS}
    sys.exit(0 if len(runs) == 1 and runs.pop()[1] else 1)
