"""Clone a bot from its decisions, and enter the clone: `python clone_bot.py [MATCHES]`."""

import sys

import numpy as np
import torch

from hn_env import OBSERVATION_NAMES, CodedBot, Coding, Rules
from hn_tournaments import collect, run_tournament


class Clone(CodedBot):
    def __init__(self, weights):
        self.weights = weights

    def act(self, observations):
        first, first_bias, last, last_bias = self.weights
        return (np.maximum(observations @ first.T + first_bias, 0) @ last.T + last_bias).argmax(1)


if __name__ == "__main__":
    matches = int(sys.argv[1]) if len(sys.argv) > 1 else 3_000
    lineup = ["tactician", "pacer", "random", "adaptive", "half", "hoarder"]
    decisions = collect(lineup, seats=[0], matches=matches, seed=1)
    seen = torch.tensor(np.column_stack([decisions[f"obs_{name}"] for name in OBSERVATION_NAMES]))
    done = torch.tensor(decisions["action"])

    torch.manual_seed(1)
    rungs = Coding().choices(Rules())
    layers = torch.nn.Linear(seen.shape[1], 128), torch.nn.ReLU(), torch.nn.Linear(128, rungs)
    network = torch.nn.Sequential(*layers)
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    for rows in torch.randint(len(done), (matches, 256)):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(seen[rows]), done[rows]).backward()
        optimiser.step()

    clone = Clone([weights.detach().numpy() for weights in network.parameters()])
    result = run_tournament([clone], matches=2 * matches, seed=2)
    for row in result.leaderboard:
        print(f"{row.name:10} {row.margin:+.2f}")
