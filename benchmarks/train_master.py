"""Train `master` into runs/master. Run it again to go on after an interruption.

Each stage starts from the last one's policy, and meets the attackers of all the stages before it.
"""

import shutil
from dataclasses import replace
from pathlib import Path

from hn_train import Settings, train

FOLDER = Path("runs/master")
# half, fixed and adaptive are kept out, to test it on bots that it has never met.
OPPONENTS = ["pass", "random", "all-in", "fair", "pacer", "hoarder"]
OPPONENTS += ["tactician", "tactician", "champion", "champion"]
COMMON = Settings(
    algo="lookahead",
    self_play=True,
    snapshot_share=0.1,
    players=[3, 5, 6, 6, 6, 6, 6, 6, 7, 8, 9, 10],
    crowd=0.4,
    alike=0.1,
    hidden=[128, 128],
    learners=4096,
    batch=4096,
    interval=4_000_000,
)
# More self-play is harder to exploit, and takes less from mixed tables.
STAGES = [
    {"steps": 24_000_000, "self_share": 0.4, "learning_rate": 0.012, "win_bonus": 14},
    {"steps": 32_000_000, "self_share": 0.65, "learning_rate": 0.006, "entropy": 0.015},
]


def finished(settings):
    """The run's folder, once it is trained to the end."""
    run = train(settings, resume=Path(settings.out, "checkpoint.safetensors").exists())
    print(f"{run.folder}: {run.best.margin.mean:+.3f}, {run.best.win_share.mean:.1%}", flush=True)
    return run.folder


def attacker(target, objective):
    """A quick best response, which starts as a copy of its target."""
    budget = {"steps": 2_000_000, "interval": 2_000_000, "learning_rate": 0.005, "seed": 5}
    aim = {"objective": objective, "opponents": [target], "crowd": 0, "start_from": target}
    return finished(Settings(out=f"{target}-{objective}", algo="lookahead", **budget, **aim))


if __name__ == "__main__":
    policy, opponents = None, list(OPPONENTS)
    for number, changes in enumerate(STAGES, 1):
        if policy:
            opponents += [attacker(policy, objective) for objective in ("margin", "wins")]
        stage = {"out": FOLDER / f"stage-{number}", "seed": number, "start_from": policy}
        policy = finished(replace(COMMON, opponents=opponents, **stage, **changes))
    print(shutil.copy(policy / "policy.safetensors", FOLDER / "master.safetensors"))
