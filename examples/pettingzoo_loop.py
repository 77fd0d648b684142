"""One match with an agent in every seat, in each of PettingZoo's two forms."""

import hn_env

# Parallel: all the agents act in one step. Here each takes a random rung of the ladder.
env = hn_env.parallel_env(players=5)
observations, infos = env.reset(seed=1)
returns = dict.fromkeys(env.agents, 0.0)
for seat, agent in enumerate(env.agents):
    env.action_space(agent).seed(seat)
while env.agents:
    actions = {agent: env.action_space(agent).sample() for agent in env.agents}
    observations, rewards, terminations, truncations, infos = env.step(actions)
    for agent, reward in rewards.items():
        returns[agent] += reward
for agent, total in returns.items():
    print(f"{agent}: rewards {total:+.2f}, margin {infos[agent]['margin']:+.2f}")

# AEC: the agents take turns. Here they bid in chips, within their purses, and the table is drawn.
env = hn_env.aec_env(players=5, deals=1, actions="exact", render_mode="human")
env.reset(seed=1)
for seat, agent in enumerate(env.agents):
    env.action_space(agent).seed(seat)
for agent in env.agent_iter():
    observation, reward, terminated, truncated, info = env.last()
    env.step(None if terminated else env.action_space(agent).sample(observation["action_mask"]))
