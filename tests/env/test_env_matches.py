"""Every adapter plays the engine's match, pays each seat its own, and hides what is hidden."""

import copy
import pickle
from collections import defaultdict
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

import hn_env
import oracle
from hn_agents import AllIn, Half, Pass
from hn_env import Bot, Payout, Payouts, Pool, Rules, Sale, Sales, record_match
from hn_env.sb3 import EverySeatVecEnv, LearnerVecEnv

ID = "hn_env:HighHopes-v0"
RULES = [
    Rules(),
    Rules(players=3, add_proceeds="ask", auction="first_price"),
    Rules.preset("cash", players=5, add_proceeds="ask"),
    Rules(players=4, hold_back=2, purse=30, scoring="stakes", add_proceeds="never"),
]
RESULTS = {"margin": "margins", "raw_margin": "raw_margins", "win": "wins"}


def scripted(rules, seat, deal, lot):
    return (7 * seat + 5 * deal + 3 * lot) % 13 * rules.chips_per_token


class Scripted(Bot):
    def bid(self, view):
        return scripted(view.rules, view.seat, view.deal, view.lot)

    add_to_stakes = bid


def script(rules):
    """Every seat's action, step by step."""
    steps = range(rules.lots + (rules.add_proceeds == "ask"))
    return [
        [scripted(rules, seat, deal, lot) for seat in range(rules.players)]
        for deal in range(rules.deals)
        for lot in steps
    ]


# Each of these plays the script, and gives each step's observations and rewards, and the last info.
def by_gymnasium(seed, steps, **options):
    env = gymnasium.make(ID, opponents=Scripted, **options)
    env.reset(seed=seed)
    results = [env.step(actions[0]) for actions in steps]
    assert [result[2] for result in results] == [False] * (len(steps) - 1) + [True]
    return [[r[0]] for r in results], [[r[1]] for r in results], [results[-1][4]]


def by_vector(seed, steps, **options):
    env = gymnasium.make_vec(ID, num_envs=3, opponents=Scripted, **options)
    env.reset(seed=seed - 2)
    results = [env.step([0, 1, actions[0]]) for actions in steps]
    info = {name: results[-1][4][name][2] for name in RESULTS}
    return [r[0][2:] for r in results], [r[1][2:] for r in results], [info]


def by_parallel(seed, steps, **options):
    env = hn_env.parallel_env(**options)
    env.reset(seed=seed)
    agents = env.possible_agents
    # In reverse, since it is the name that counts.
    results = [env.step(dict(zip(agents[::-1], each[::-1], strict=True))) for each in steps]
    assert not env.agents
    observations = [[r[0][agent]["observation"] for agent in agents] for r in results]
    rewards = [[r[1][agent] for agent in agents] for r in results]
    return observations, rewards, [results[-1][4][agent] for agent in agents]


def by_aec(seed, steps, **options):
    env = hn_env.aec_env(**options)
    env.reset(seed=seed)
    agents = env.possible_agents
    observations, rewards, paid = [], [], dict.fromkeys(agents, 0)
    for actions in steps:
        view = env.view()
        for seat in range(len(agents)) if view.lot < view.rules.lots else [view.dealer]:
            assert env.agent_selection == agents[seat]
            paid[agents[seat]] += env.last()[1]
            env.step(actions[seat])
        observations.append([env.observe(agent)["observation"] for agent in agents])
        rewards.append([env.rewards[agent] for agent in agents])
    infos = [env.infos[agent] for agent in agents]
    for agent in env.agent_iter():
        paid[agent] += env.last()[1]
        env.step(None)
    assert list(paid.values()) == pytest.approx(np.sum(rewards, axis=0))
    return observations, rewards, infos


def by_sb3(env, seed, steps, learners):
    env.seed(seed - 1)
    env.reset()
    results = [env.step(np.array([0] * learners + each[:learners])) for each in steps]
    assert results[-1][2].all()
    infos = results[-1][3][learners:]
    observations = [r[0][learners:] for r in results[:-1]]
    observations.append([info["terminal_observation"] for info in infos])
    return observations, [r[1][learners:] for r in results], infos


def by_sb3_learner(seed, steps, **options):
    return by_sb3(LearnerVecEnv(2, opponents=Scripted, **options), seed, steps, 1)


def by_sb3_every_seat(seed, steps, **options):
    return by_sb3(EverySeatVecEnv(2, **options), seed, steps, len(steps[0]))


ADAPTERS = [by_gymnasium, by_vector, by_parallel, by_aec, by_sb3_learner, by_sb3_every_seat]


@pytest.mark.parametrize("reward", RESULTS)
@pytest.mark.parametrize("rules", RULES)
def test_every_adapter_plays_the_same_match_and_pays_each_seat_its_own(rules, reward):
    replay = record_match([Scripted] * rules.players, rules, seed=11)
    oracle.check_replay(replay)
    assert len(set(replay.margins)) > 2
    options = {"rules": rules, "actions": "exact", "reward": reward, "history": reward == "win"}
    all_observations, all_rewards, _ = map(np.array, by_parallel(11, script(rules), **options))
    for adapter in ADAPTERS:
        observations, rewards, infos = adapter(11, script(rules), **options)
        seats = len(infos)
        assert np.array_equal(observations, all_observations[:, :seats])
        assert np.allclose(rewards, all_rewards[:, :seats], atol=1e-5)
        total = np.sum(rewards, axis=0)
        assert total == pytest.approx(getattr(replay, RESULTS[reward])[:seats], abs=1e-4)
        for name, field in RESULTS.items():
            assert tuple(info[name] for info in infos) == getattr(replay, field)[:seats]
    if reward == "margin" and rules.scoring != "profit":
        by_deal = all_rewards.reshape(rules.deals, -1, rules.players).sum(axis=1).cumsum(axis=0)
        assert np.allclose(by_deal, [deal.margins for deal in replay.deals])


def row_of(batch, row):
    """One row of `Sales` or `Payouts` as a `Sale` or a `Payout`."""

    def known(value):
        return tuple(map(known, value)) if isinstance(value, list) else None if value < 0 else value

    kind = {Sales: Sale, Payouts: Payout}[type(batch)]
    return kind(**{name: known(array[row].tolist()) for name, array in vars(batch).items()})


@pytest.mark.parametrize("rules", RULES)
def test_every_environments_events_are_what_a_bot_is_told(rules):
    told = []

    class Listener(Scripted):
        def observe(self, event):
            told.append(event)

    record_match([Listener] + [Scripted] * (rules.players - 1), rules, seed=11)
    options = {"rules": rules, "actions": "exact"}
    among_bots = {"opponents": Scripted, **options}
    single, parallel = gymnasium.make(ID, **among_bots), hn_env.parallel_env(**options)
    batches = [
        gymnasium.make_vec(ID, num_envs=2, autoreset_mode=mode, **among_bots)
        for mode in AutoresetMode
    ]
    learner, every_seat = LearnerVecEnv(2, **among_bots), EverySeatVecEnv(2, **options)
    aec, heard = hn_env.aec_env(**options), defaultdict(list)
    for env in (single, parallel, aec):
        env.reset(seed=11)
        assert env.unwrapped.events() == []
    for env in batches:
        env.reset(seed=10)
    for env in (learner, every_seat):
        env.seed(10)
        env.reset()
    for actions in script(rules):
        single.step(actions[0])
        parallel.step(dict(zip(parallel.agents, actions, strict=True)))
        for seat in range(rules.players) if aec.view().lot < rules.lots else [aec.view().dealer]:
            aec.step(actions[seat])
            heard[aec] += aec.events()
        for env in (single, parallel):
            heard[env] += env.unwrapped.events()
        for env in (*batches, learner, every_seat):
            env.step(np.array(actions * 2 if env is every_seat else actions[:1] * 2))
            heard[env] += [row_of(batch, -1) for batch in env.unwrapped.events()]
    assert list(heard.values()) == [told] * 8
    single.reset()
    assert single.unwrapped.events() == []


def assert_alike(native, looped):
    """A single environment's results are 0 until the end, and a batch's are left out."""
    if not looped[-1]["win"].any() and not looped[-1]["margin"].any():
        for name in RESULTS:
            del looped[-1][name], looped[-1][f"_{name}"]
    assert data_equivalence(native, looped, exact=True)


def test_the_native_vector_env_behaves_as_gymnasiums_own_in_each_autoreset_mode():
    options = {"num_envs": 3, "deals": 1, "opponents": Half, "actions": "exact"}
    for mode in AutoresetMode:
        native = gymnasium.make_vec(ID, autoreset_mode=mode, **options)
        looped = gymnasium.make_vec(
            ID, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options
        )
        assert native.metadata["autoreset_mode"] is mode
        assert (native.observation_space, native.action_space) == (
            looped.observation_space,
            looped.action_space,
        )
        assert_alike(native.reset(seed=4), looped.reset(seed=4))
        for step in range(12):
            ours, theirs = (env.step(np.array([step, 11, 30])) for env in (native, looped))
            assert_alike(ours, theirs)
            if mode is AutoresetMode.DISABLED and ours[2].all():
                mask = {"reset_mask": ours[2]}
                assert_alike(native.reset(options=mask), looped.reset(options=mask))


@pytest.mark.parametrize("rules", RULES)
def test_nothing_changes_with_the_coming_draw(rules):
    seen = []

    class Spy(Bot):
        def bid(self, view):
            seen.append(view)
            # Every limit differs and is within the purse, so no tie is drawn.
            return view.seat

        add_to_stakes = bid

        def observe(self, event):
            seen.append(event)

    rich = replace(rules, purse=500)
    env = gymnasium.make(ID, rules=rich, opponents=Spy, actions="exact", render_mode="ansi")
    env = env.unwrapped
    env.reset(seed=0)
    steps = len(script(rules)) // rules.deals
    for _ in range(rules.deals):
        stories, margins, outcomes = [], set(), set()
        for seed in range(5):
            other = copy.deepcopy(env)
            other.redraw(seed)
            seen.clear()
            story = [(other.step(0), other.render(), other.view()) for _ in range(steps - 1)]
            stories.append([*story, other.episodes.observations(), other.action_masks(), *seen])
            margins.add(round(other.step(0)[1], 9))
            outcomes.add(other.view().scores)
        assert all(data_equivalence(stories[0], story, exact=True) for story in stories)
        assert len(outcomes) > 1
        assert len(margins) == 1
        for _ in range(steps):
            env.step(0)


@pytest.mark.parametrize("actions", ["ladder", "exact"])
def test_in_aec_nothing_changes_with_the_limits_already_named(actions):
    envs = [hn_env.aec_env(actions=actions, preset="cash", render_mode="ansi") for _ in range(2)]
    for env in envs:
        env.reset(seed=0)
    for _ in range(5):
        shown = []
        for env, action in zip(envs, (0, 20), strict=True):
            env.step(action)
            observations = [env.observe(agent) for agent in env.agents]
            shown.append([env.last(), env.infos, env.rewards, env.state(), env.render()])
            shown[-1] += [*observations, *map(env.view, range(6))]
        assert data_equivalence(*shown, exact=True)
    for env in envs:
        env.step(0)
    assert not np.array_equal(envs[0].state(), envs[1].state())


def rest_of(env):
    if isinstance(env, hn_env.aec_env):
        return [(env.step(9), env.last(), env.render()) for _ in range(80)]
    if isinstance(env, hn_env.parallel_env):
        return [env.step(dict.fromkeys(env.agents, 9)) for _ in range(14)]
    if hasattr(env, "num_envs"):
        return [env.step(np.full(env.num_envs, 9)) for _ in range(30)]
    return [env.step(9) for _ in range(14)]


@pytest.mark.parametrize(
    "make",
    [
        lambda: gymnasium.make(ID, opponents=["random", "adaptive"], render_mode="ansi"),
        lambda: gymnasium.make_vec(ID, num_envs=4, reward="expected_win", history=True),
        lambda: hn_env.parallel_env(deals=20),
        lambda: hn_env.aec_env(deals=20, render_mode="ansi"),
        lambda: LearnerVecEnv(4),
        lambda: EverySeatVecEnv(2),
    ],
)
def test_a_copy_made_mid_match_goes_on_alike_and_apart(make):
    env = make()
    if hasattr(env, "seed"):
        env.seed(3)
        env.reset()
    else:
        env.reset(seed=3)
    if isinstance(env, gymnasium.Env):
        for _ in range(7):
            env.step(5)
    else:
        rest_of(env)
    copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    original = rest_of(env)
    assert all(data_equivalence(rest_of(other), original, exact=True) for other in copies)


def line_ups(opponents, tables=2000):
    env = gymnasium.make_vec(ID, num_envs=tables, players=3, opponents=opponents)
    env.reset(seed=0)
    first = [env.episodes.names(table)[1:] for table in range(tables)]
    env.reset()
    return np.array(first), np.array([env.episodes.names(table)[1:] for table in range(tables)])


def test_a_bot_for_each_seat_sits_in_order():
    for names in line_ups(["half", AllIn()], tables=3):
        assert names.tolist() == [["half", "all-in"]] * 3


def test_a_pool_is_sampled_each_match_by_its_weights():
    first, second = line_ups(Pool([Half, Pass], weights=[3, 1]))
    assert (first == "half").mean() == pytest.approx(3 / 4, abs=0.025)
    assert (first == second).mean() == pytest.approx(10 / 16, abs=0.025)
    assert (first[:, 0] == first[:, 1]).mean() == pytest.approx(10 / 16, abs=0.035)
    alike, _ = line_ups(Pool([Half, Pass], alike=0.5))
    assert (alike[:, 0] == alike[:, 1]).mean() == pytest.approx(3 / 4, abs=0.035)
