import errno
import os
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from filelock import FileLock
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from hn_agents import AllIn, Pacer
from hn_agents.trained.champion import champion_policy
from hn_agents.trained.policy import PolicyBot
from hn_env import Bot, BotError, InputError, Pool, Rules, Tables
from hn_train import Settings, evaluate, saved_settings, train
from hn_train.learners import learner_class
from hn_train.runs import folder
from hn_train.runs.checkpoint import Checkpoint
from hn_train.runs.history import Judge
from hn_train.tables import Arena
from hn_train.warm_start import fitted_to

GOLDEN = Path(__file__).parents[1] / "golden" / "run"
ALGOS = ["ppo", "maskable-ppo", "a2c", "dqn", "lookahead"]
# Three intervals, of matches that have three lots.
TINY = {
    "seed": 3,
    "players": 3,
    "opponents": ["random", "pacer"],
    "hidden": [8],
    "learners": 32,
    "rollout": 4,
    "batch": 64,
    "steps": 768,
    "interval": 256,
    "eval_matches": 30,
}


pytestmark = pytest.mark.usefixtures("no_picture")


@pytest.fixture
def tiny(tmp_path):
    return lambda name="run", **changes: Settings(out=tmp_path / name, **TINY | changes)


def checkpoint(settings):
    return (settings.out / "checkpoint.safetensors").read_bytes()


def stop_after(steps):
    def on_progress(run):
        if run.steps > steps:
            raise KeyboardInterrupt

    return on_progress


@pytest.mark.slow
def test_training_really_learns(tiny):
    sizes = {"hidden": [32, 32], "learners": 256, "rollout": 24, "batch": 512}
    sizes |= {"interval": 10**6, "eval_matches": 1_200}
    run = train(tiny(**sizes, players=6, opponents=["all-in"], steps=200_000, learning_rate=0.01))
    before = run.evaluations[0].margin
    after = evaluate(run.bot(), AllIn, matches=3_000, seed=1).margin
    assert after.low > max(before.high, 0) + 0.5


@pytest.mark.skipif(not torch.cuda.is_available(), reason="torch has no GPU here")
@pytest.mark.parametrize("algo", ALGOS)
def test_a_run_moves_between_the_gpu_and_the_cpu(tiny, algo):
    torch.cuda.reset_peak_memory_stats()
    idle = torch.cuda.max_memory_allocated()
    for device, steps in (("cuda", 256), ("cpu", 512), ("cuda", 768)):
        run = train(tiny(algo=algo, device=device, steps=steps), resume=steps > 256)
        assert run.steps == steps
    assert torch.cuda.max_memory_allocated() > idle
    assert evaluate(run.bot(), Pacer, Rules(3), matches=30, seed=1).matches == 30


@pytest.mark.parametrize("algo", ALGOS)
def test_every_algorithm_learns_to_outbid(tiny, algo):
    rules = {"deals": 1, "auction": "first_price", "add_proceeds": "never"}
    sizes = {"learners": 256, "batch": 256, "steps": 30_000, "interval": 10**6}
    sizes |= {"eval_matches": 3_000}
    run = train(tiny(algo=algo, **sizes, rules=rules, opponents=["all-in"], learning_rate=0.02))
    # Only going all in can take the one lot, which a new policy seldom does.
    views = Tables(Rules(3, **rules), 0, range(200)).views()
    bot = run.bot()
    bot.rng = np.random.default_rng(0)
    assert (bot.bid_batch(views) == 20).mean() > 0.8


def test_training_for_wins_raises_the_win_share(tiny):
    sizes = {"learners": 256, "rollout": 8, "batch": 512, "steps": 80_000, "interval": 10**6}
    game = {"rules": {"deals": 1, "hold_back": 3}, "opponents": ["pacer"], "eval_matches": 1_200}
    before, after = train(tiny(objective="wins", learning_rate=0.02, **sizes, **game)).evaluations
    assert after.win_share.low > before.win_share.high + 0.02


@pytest.mark.parametrize(
    ("changes", "per_token", "per_win"),
    [
        ({}, 1, [0, 0]),
        ({"win_bonus": 7}, 1, [0, 7]),
        ({"objective": "wins"}, 0, [30, 30]),
        ({"objective": "both"}, 1, [1.5, 1.5]),
        ({"objective": "both", "win_bonus": 1, "win_per_lot": 0.2}, 1, [1.6, 1.6]),
        ({"objective": "both", "win_bonus": 7}, 1, [7, 7]),
    ],
)
def test_a_match_s_rewards_add_up_to_the_objective(tiny, changes, per_token, per_win):
    arena = Arena(tiny(self_play=True, **changes), Pool([Pacer]))
    arena.reset(0)
    matches = [(part.episodes.tables, part.episodes.learners) for part in arena.sections]
    rng = np.random.default_rng(0)
    total = sum(arena.step(rng.integers(0, 24, arena.learners))[0] for _ in range(3))
    expected = []
    for (tables, learners), bonus in zip(matches, per_win, strict=True):
        wins = tables.expected_wins() - 1 / 3 if bonus else 0
        expected += list((per_token * tables.margins() + bonus * wins)[:, :learners].ravel())
    assert total == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "changes",
    [
        *({"algo": algo} for algo in ALGOS),
        *(
            {"algo": algo, "self_play": True, "players": [3, 5], "steps": 3_000}
            for algo in ("ppo", "lookahead")
        ),
        {"history": True, "objective": "both", "crowd": 0.5},
        *(
            {"algo": algo, "rules": {"auction": "open_outcry"}, "revising": True}
            for algo in ("ppo", "lookahead")
        ),
    ],
    ids=str,
)
def test_a_resumed_run_equals_an_unbroken_one(tiny, changes):
    whole, broken = tiny("whole", **changes), tiny("broken", **changes)
    finished = train(whole)
    second = finished.evaluations[1].steps
    with pytest.raises(KeyboardInterrupt):
        train(broken, on_progress=stop_after(second))
    assert Checkpoint.read(broken.out / "checkpoint.safetensors").steps == second
    assert train(saved_settings(broken.out), resume=True).evaluations == finished.evaluations
    assert checkpoint(broken) == checkpoint(whole)


def test_a_fresh_seed_is_saved_and_its_settings_repeat_the_run(tiny):
    first, other = tiny("first", seed=None), tiny("other", seed=None)
    assert train(first).settings.seed != train(other).settings.seed
    again = Settings.from_toml(first.out / "settings.toml", out=first.out.with_name("again"))
    train(again)
    assert checkpoint(again) == checkpoint(first) != checkpoint(other)


@pytest.mark.parametrize("algo", ALGOS)
@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_numpy_plays_the_network_that_torch_trained(tiny, algo, activation):
    settings = tiny(algo=algo, activation=activation, hidden=[8, 5])
    arena = Arena(settings, Pool([Pacer]))
    learner = learner_class(algo)(settings, arena, 0)
    arena.reset(0)
    seen = arena.observations()
    ours = torch.tensor(learner.policy().preferences(seen).T)
    if algo == "lookahead":
        theirs = learner.actor(torch.tensor(seen))
    elif algo == "dqn":
        theirs = learner.model.policy.q_net(torch.tensor(seen))
    else:
        ours = ours.log_softmax(dim=1)
        theirs = learner.model.policy.get_distribution(torch.tensor(seen)).distribution.logits
    assert torch.allclose(ours, theirs, atol=1e-5)


def test_self_play_seats_itself_its_snapshots_and_the_bots_at_each_size(tiny):
    settings = tiny(self_play=True, players=[3, 6, 6], learners=900, self_share=0.6, snapshots=2)
    past = PolicyBot(champion_policy())
    parts = [part.episodes for part in Arena(settings, Pool([Pacer]), [past]).sections]
    assert [(part.rules.players, part.size, part.learners) for part in parts] == [
        *((3, 60, 3), (3, 120, 1), (6, 60, 6), (6, 240, 1))
    ]
    assert parts[1].field.bots == [Pacer, past]

    run = train(replace(settings, learners=30, steps=3_000))
    assert len(run.evaluations) > 3
    assert len(Checkpoint.read(run.folder / "checkpoint.safetensors").snapshots) == 2
    assert run.bot().policy.trained_for == (Rules(3), Rules(6))


@pytest.mark.parametrize("self_play", [False, True])
def test_a_worse_policy_does_not_replace_the_best(tiny, self_play):
    settings = tiny(players=6, self_play=self_play, eval_matches=300)
    good = champion_policy()
    weight, bias = good.layers[-1]
    bad = replace(good, layers=(*good.layers[:-1], (-weight, -bias)))
    judge = Judge(settings, Pool([Pacer]), 0)
    kept = [judge.consider(policy, step).kept for step, policy in enumerate([bad, good, bad])]
    assert kept == [True, True, False]
    assert judge.best is good


def test_tensorboard_gets_the_evaluations_and_a_falling_learning_rate(tiny):
    run = train(tiny())
    log = EventAccumulator(str(run.folder / "tensorboard")).Reload()
    assert [(event.step, event.value) for event in log.Scalars("eval/margin")] == [
        (each.steps, pytest.approx(each.margin.mean)) for each in run.evaluations[1:]
    ]
    rates = [event.value for event in log.Scalars("train/learning_rate")]
    assert rates == pytest.approx(np.arange(6, 0, -1) / 6 * run.settings.learning_rate)


def test_a_warm_start_on_a_finer_ladder_plays_like_its_source(tiny):
    source = champion_policy()
    finer = fitted_to(source, tiny(players=6, refine=3))
    seen = Tables(Rules(), 0, range(5)).observations()
    assert np.allclose(finer.preferences(seen)[::3], source.preferences(seen), atol=1e-4)
    run = train(tiny(start_from="champion", refine=3, learning_rate=0, steps=1))
    assert np.allclose(run.bot().policy.preferences(seen), finer.preferences(seen), atol=1e-4)


def test_a_warm_start_keeps_each_observation_s_weight_as_others_come_and_go(tiny):
    aloud = {"rules": {"auction": "open_outcry"}, "revising": True}
    source = train(tiny(**aloud, steps=1)).bot().policy
    weight = source.layers[0][0]
    with_notes = fitted_to(source, tiny(**aloud, history=True)).layers[0][0]
    assert np.array_equal(with_notes, np.insert(weight, [51] * 77, 0, axis=1))
    assert np.array_equal(fitted_to(source, tiny()).layers[0][0], weight[:, :51])


def test_a_policy_names_the_built_in_that_it_descends_from(tiny, tmp_path):
    (disguise := tmp_path / "mine.safetensors").write_bytes(champion_policy().to_bytes())
    child = train(tiny("child", start_from=disguise, steps=1))
    train(grandchild := tiny("grandchild", start_from=child.folder, steps=1))
    assert train(replace(grandchild, steps=256), resume=True).bot().policy.ancestors == (
        "champion",
    )
    assert train(tiny(steps=1)).bot().policy.ancestors == ()


def test_the_curve_is_drawn_at_the_end_and_now_and_then_before(tiny, monkeypatch):
    drawn, clock = [], SimpleNamespace(now=0)
    monkeypatch.setattr(folder, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(folder, "draw_curve", lambda done, _: drawn.append(done[-1].steps) or b"")
    train(tiny(steps=1_024), on_progress=lambda run: setattr(clock, "now", run.steps / 16))
    assert drawn == [512, 1_024]


def test_a_checkpoint_of_format_1_still_resumes(tmp_path):
    out = shutil.copytree(GOLDEN, tmp_path / "run")
    saved = Checkpoint.read(out / "checkpoint.safetensors")
    run = train(replace(saved_settings(out), steps=saved.steps + 1), resume=True)
    assert list(run.evaluations[:-1]) == saved.evaluations
    assert run.steps > saved.steps


def test_a_lookahead_run_on_the_earlier_defaults_resumes_without_naming_them(tiny, caplog):
    caplog.set_level("INFO")
    sizes = {"learners": 1_024, "batch": 2_048}
    train(tiny(algo="lookahead", steps=1, **sizes))
    run = train(tiny(algo="lookahead", steps=1, learners=None, batch=None), resume=True)
    assert (run.settings.learners, run.settings.batch) == (1_024, 2_048)
    assert "with learners = 1024 and not 2048" in caplog.text


def test_an_opponent_that_was_an_instance_is_not_swapped_on_resuming(tiny):
    eager = Pacer()
    eager.eagerness = 9
    train(settings := tiny(opponents=[eager], steps=256))
    with pytest.raises(InputError, match="can't be rebuilt"):
        saved_settings(settings.out)
    with pytest.raises(InputError, match="has opponents"):
        train(tiny(opponents=[Pacer()]), resume=True)
    assert train(tiny(opponents=[eager]), resume=True).steps == 768


@pytest.mark.parametrize("file", ["rival.py", "helper.py"])
def test_a_run_is_not_resumed_once_an_opponents_code_has_changed(tiny, tmp_path, file):
    (tmp_path / "helper.py").write_text("SHARE = 3\n")
    (tmp_path / "rival.py").write_text(
        "from helper import SHARE\nfrom hn_env import Bot\n\n"
        "class Rival(Bot):\n    def bid(self, view):\n        return view.purse // SHARE + 3\n"
    )
    opponents = [str(tmp_path / "rival.py")]
    train(tiny(opponents=opponents, steps=256))
    before = (tmp_path / file).read_text()
    (tmp_path / file).write_text(before.replace("3", "4"))
    with pytest.raises(InputError, match=r"rival\.py.* has changed"):
        train(tiny(opponents=opponents), resume=True)
    (tmp_path / file).write_text(before)
    assert train(tiny(opponents=opponents), resume=True).steps == 768


@pytest.mark.parametrize("spelling", [Pacer, "hn_agents:Pacer", "hn_agents.simple:Pacer"])
def test_a_built_in_is_saved_by_its_own_name(tiny, spelling):
    train(settings := tiny(opponents=[spelling], steps=256))
    assert saved_settings(settings.out).opponents == ("pacer",)
    assert train(tiny(opponents=["pacer"], steps=512), resume=True).steps == 512


def test_a_name_serves_for_a_bot_but_not_for_rules_or_settings():
    assert evaluate("pacer", "all-in", None, 12, 1) == evaluate(Pacer, AllIn, None, 12, 1)
    with pytest.raises(InputError, match="must be a Rules object"):
        evaluate(Pacer, AllIn, "cash")
    with pytest.raises(InputError, match="from_toml"):
        train("run.toml")


def test_settings_of_format_1_still_describe_their_run():
    assert Settings.from_toml(GOLDEN / "settings.toml", out=GOLDEN) == saved_settings(GOLDEN)


def test_dying_while_saving_leaves_the_last_checkpoint(tiny, monkeypatch):
    settings = tiny()
    train(settings)
    before = checkpoint(settings)

    def disk_full(descriptor):
        raise OSError(errno.ENOSPC, "No space left")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space left"):
        train(replace(settings, steps=2_000), resume=True)
    assert checkpoint(settings) == before


def test_a_run_is_replaced_only_when_asked_and_other_files_stay(tiny):
    first, second = tiny(), tiny(seed=4)
    train(first)
    before = checkpoint(first)
    (first.out / "notes.txt").write_text("mine")
    for settings, options, message in [
        (second, {}, "already holds a run.*--resume.*--overwrite"),
        (second, {"resume": True}, "has seed = 3, not 4"),
        (tiny(start_from="champion"), {"resume": True}, "has start_from = None"),
        (first, {"resume": True, "overwrite": True}, "not both"),
        (tiny(opponents=["nobody"]), {"overwrite": True}, "neither a built-in"),
        (tiny(device="abacus"), {"overwrite": True}, "can't use the device 'abacus'"),
        (tiny(start_from="pacer"), {"overwrite": True}, "must be a trained policy"),
        (tiny("empty"), {"resume": True}, "nothing to resume"),
        (tiny("run/notes.txt"), {}, "is a file"),
    ]:
        with pytest.raises(InputError, match=message):
            train(settings, **options)
    with FileLock(first.out / ".lock"), pytest.raises(InputError, match="Another run"):
        train(second, overwrite=True)
    assert checkpoint(first) == before
    train(second, overwrite=True)
    assert checkpoint(first) != before
    assert (first.out / "notes.txt").read_text() == "mine"
    assert len(list((first.out / "tensorboard").iterdir())) == 1


def test_a_damaged_checkpoint_is_refused(tiny):
    settings = tiny()
    train(settings)
    (settings.out / "checkpoint.safetensors").write_bytes(checkpoint(settings)[:-9])
    with pytest.raises(InputError, match=r"checkpoint .* is damaged"):
        train(settings, resume=True)


def test_an_opponent_that_fails_is_named(tiny):
    class Broken(Bot):
        def bid(self, view):
            return 1 / 0

    with pytest.raises(BotError, match="'Broken' failed: ZeroDivisionError"):
        train(tiny(opponents=[Broken]))


@pytest.mark.parametrize(
    "game",
    [
        {"preset": "cash"},
        *({"rules": {"auction": name}} for name in ("second_price", "all_pay", "open_outcry")),
        {"players": 4, "rules": {"hold_back": 1, "scoring": "stakes"}},
        {"rules": {"add_proceeds": "ask"}, "algo": "maskable-ppo", "self_play": True},
    ],
    ids=str,
)
def test_it_trains_under_other_rules(tiny, game):
    settings = tiny(**game, steps=1)
    assert train(settings).bot().policy.trained_for == settings.games
