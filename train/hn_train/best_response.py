"""A trained best response: a lower bound on how far a bot can be exploited."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from hn_agents.champion import champion_policy
from hn_agents.policy import Policy
from hn_env import InputError, Rules
from hn_env.bot import BotSource
from hn_env.coding import MAX_REFINE
from hn_env.errors import whole_number
from hn_env.opponents import Opponent, resolve_one
from hn_env.rules import rules_or_default
from hn_env.seeds import settle_seed, stream
from hn_train.evaluation import MAX_MATCHES, Score, evaluate
from hn_train.folder import RunFolder
from hn_train.settings import Settings
from hn_train.trainer import Run, train
from hn_train.warm_start import policy_of

ATTACK_STEPS = 10_000_000
ATTACK_MATCHES = 60_000
# The attacker's ladder has this many rungs for each of the target's.
FINER = 3

Start = Literal["target", "champion", "scratch"]


@dataclass(frozen=True)
class Attack:
    """What a trained attacker earns alone among copies of the target, on fresh draws."""

    score: Score
    start: Start
    """Whose weights the attacker began with."""
    steps: int
    seed: int


def train_best_response(
    target: Opponent,
    rules: Rules | None = None,
    *,
    steps: int = ATTACK_STEPS,
    matches: int = ATTACK_MATCHES,
    seed: int | None = None,
    out: str | os.PathLike[str] | None = None,
    on_progress: Callable[[Run], None] = lambda run: None,
) -> Attack:
    """Train PPO against copies of `target`, and measure it. `out` keeps the attacker's run."""
    target, rules, seed = resolve_one(target), rules_or_default(rules), settle_seed(seed)
    if out is not None and RunFolder(out).holds_run():
        raise InputError(f"{out} already holds a run. Choose another folder for the attacker.")
    whole_number("matches", matches, 1, MAX_MATCHES)
    changes = rules.to_dict()
    start, policy = _starting_point(target, rules)
    exact = policy is not None and policy.coding.actions == "exact"
    with tempfile.TemporaryDirectory() as scratch:
        settings = Settings(
            out=Path(scratch, "attacker") if out is None else out,
            steps=steps,
            algo="maskable-ppo" if exact else "ppo",
            seed=seed,
            players=changes.pop("players"),
            rules=changes,
            opponents=[target],
            refine=1 if exact else min(MAX_REFINE, FINER * (policy.coding.refine if policy else 1)),
            interval=max(1, steps // 4),
            eval_matches=max(1, matches // 5),
        )
        if policy:
            file = Path(scratch, f"{start}.safetensors")
            file.write_bytes(policy.to_bytes())
            settings = replace(settings, start_from=file)
        run = train(settings, on_progress=on_progress)
        attacker = run.bot()
    # Not the draws that picked the best attacker, on which it would look better than it is.
    score = evaluate(attacker, target, rules, matches, stream(seed, "fresh draws"))
    return Attack(score, start, run.steps, seed)


def _starting_point(target: BotSource, rules: Rules) -> tuple[Start, Policy | None]:
    """A copy of the target earns 0, so an attacker that starts as one can only gain."""
    if policy := policy_of(target):
        return "target", policy
    if rules in champion_policy().trained_for:
        return "champion", champion_policy()
    return "scratch", None
