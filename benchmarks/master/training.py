"""Train `master` into runs/master. Run it again to go on after an interruption.

Each stage starts from the last one's policy, and meets the attackers of all the stages before it.
"""

import logging
import shutil
from pathlib import Path

from hn_train import Settings, train

FOLDER = Path("runs/master")
# half, fixed and adaptive are kept out, to test it on bots that it has never met.
OPPONENTS = ["pass", "random", "all-in", "fair", "pacer", "hoarder"]
OPPONENTS += ["tactician", "tactician", "champion", "champion"]
COMMON = {
    "algo": "lookahead",
    "self_play": True,
    "snapshot_share": 0.1,
    "players": [3, 5, 6, 6, 6, 6, 6, 6, 7, 8, 9, 10],
    "crowd": 0.4,
    "alike": 0.1,
    "hidden": [128, 128],
    "learners": 4096,
    "batch": 4096,
    "interval": 4_000_000,
}
# More self-play is harder to exploit, and takes less from mixed tables.
STAGES = [
    {"steps": 24_000_000, "self_share": 0.4, "learning_rate": 0.012, "entropy": 0.02},
    {"steps": 32_000_000, "self_share": 0.65, "learning_rate": 0.006, "entropy": 0.015},
    {"steps": 48_000_000, "self_share": 0.65, "learning_rate": 0.004, "entropy": 0.01},
]
# At six players a win is worth 14, 10 and then 12 tokens.
BLENDS = [{"win_bonus": 14}, {"win_per_lot": 10 / 24}, {"win_bonus": 1, "win_per_lot": 11 / 24}]


def finished(settings):
    """The run's folder, once it is trained to the end."""
    run = train(settings, resume=Path(settings.out, "checkpoint.safetensors").exists())
    print(f"{run.folder}: {run.best.margin.mean:+.3f}, {run.best.win_share.mean:.1%}", flush=True)
    return run.folder


def attacker(target, objective):
    """A quick best response, which starts as a copy of its target."""
    budget = {"steps": 2_000_000, "interval": 2_000_000, "learning_rate": 0.005, "seed": 5}
    budget |= {"learners": 1024, "batch": 2048}
    aim = {"objective": objective, "opponents": [target], "crowd": 0, "start_from": target}
    return finished(Settings(out=f"{target}-{objective}", algo="lookahead", **budget, **aim))


if __name__ == "__main__":
    # The attackers know only six players, and would say so at every other size.
    logging.getLogger("hn_agents").setLevel(logging.ERROR)
    policy, opponents = None, list(OPPONENTS)
    for number, (stage, blend) in enumerate(zip(STAGES, BLENDS, strict=True), 1):
        if policy:
            opponents += [attacker(policy, objective) for objective in ("margin", "wins")]
        run = {"out": FOLDER / f"stage-{number}", "seed": number, "start_from": policy}
        policy = finished(Settings(opponents=opponents, **run, **COMMON, **stage, **blend))
    print(shutil.copy(policy / "policy.safetensors", FOLDER / "master.safetensors"))
