"""Train a small recurrent network by self-play with PPO, export it to ONNX, and rank it.

    python examples/recurrent_self_play.py [UPDATES [MATCHES]]

Exporting needs `pip install onnxruntime onnx onnxscript`.
"""

import sys

import gymnasium
import torch
from torch import nn
from torch.distributions import Categorical

from hn_tournaments import run_tournament

SEATS = 6 * 128  # Each update learns from one whole match in each of these seats.
MEMORY = 64
EPOCHS, MINIBATCHES = 2, 4
LEARNING_RATE = 3e-3
CLIP = 0.2  # PPO gains nothing from changing an action's chance by more than this share.
LAMBDA = 0.8  # How far back a surprise in the rewards is credited.
ENTROPY = 0.02  # The bonus for keeping the strategy mixed.


class Agent(nn.Module):
    def __init__(self, observations: int, actions: int):
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(observations, MEMORY), nn.ReLU())
        self.cell = nn.GRUCell(MEMORY, MEMORY)
        self.actor, self.critic = nn.Linear(MEMORY, actions), nn.Linear(MEMORY, 1)

    def forward(self, observations, memory):
        """One step. These inputs and outputs, in this order, are what an ONNX entrant has."""
        memory = self.cell(self.encoder(observations), memory)
        return self.actor(memory), memory

    def replay(self, observations):
        """The policy and the value at each step of whole matches, from a blank memory."""
        memories = [torch.zeros(observations.shape[1], MEMORY)]
        for features in self.encoder(observations):
            memories.append(self.cell(features, memories[-1]))
        memories = torch.stack(memories[1:])
        return Categorical(logits=self.actor(memories)), self.critic(memories)[..., 0]


@torch.no_grad()
def play(agent, envs, seed):
    """One match at every table. They all end on the same step, so nothing needs a mask."""
    steps, memory, over = [], torch.zeros(SEATS, MEMORY), [False]
    observations, _ = envs.reset(seed=seed)
    while not over[0]:
        seen = torch.tensor(observations)
        logits, memory = agent(seen, memory)
        policy = Categorical(logits=logits)
        actions = policy.sample()
        observations, rewards, over, _, _ = envs.step(actions.numpy())
        values = agent.critic(memory)[:, 0]
        steps.append((seen, actions, policy.log_prob(actions), values, torch.tensor(rewards)))
    return [torch.stack(each) for each in zip(*steps, strict=True)]


def advantages_of(rewards, values):
    """How much better each action turned out than the critic expected."""
    advantages, later, next_value = torch.zeros_like(values), 0, 0
    for step in reversed(range(len(values))):
        surprise = rewards[step] + next_value - values[step]
        advantages[step] = later = surprise + LAMBDA * later
        next_value = values[step]
    return advantages


def main(updates: int = 300, matches: int = 5_000) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    envs = gymnasium.make_vec("hn_env:HighHopesSelfPlay-v0", num_envs=SEATS)
    width = envs.single_observation_space.shape[0]
    agent = Agent(width, int(envs.single_action_space.n))
    optimiser = torch.optim.Adam(agent.parameters(), LEARNING_RATE)

    for update in range(updates):
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / updates)
        observations, actions, old_log_chances, values, rewards = play(agent, envs, update * SEATS)
        advantages = advantages_of(rewards, values)
        returns = advantages + values
        advantages = (advantages - advantages.mean()) / advantages.std()
        for _ in range(EPOCHS):
            for seats in torch.randperm(SEATS).chunk(MINIBATCHES):
                policy, value = agent.replay(observations[:, seats])
                ratio = (policy.log_prob(actions[:, seats]) - old_log_chances[:, seats]).exp()
                gain = advantages[:, seats]
                clipped = torch.min(ratio * gain, ratio.clamp(1 - CLIP, 1 + CLIP) * gain)
                error = (value - returns[:, seats]) ** 2
                loss = (0.5 * error - clipped - ENTROPY * policy.entropy()).mean()
                optimiser.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
                optimiser.step()

    batch = {0: torch.export.Dim("batch")}
    torch.onnx.export(
        agent.eval(),
        (torch.zeros(2, width), torch.zeros(2, MEMORY)),
        "recurrent.onnx",
        dynamic_shapes=(batch, batch),
        dynamo=True,
        external_data=False,
        verbose=False,
    )
    for row in run_tournament(["recurrent.onnx"], matches=matches, seed=0).leaderboard:
        print(f"{row.name:<12}{row.margin:+.2f}{row.win_share:8.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
