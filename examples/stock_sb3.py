"""Train with unmodified Stable-Baselines3, and enter the policy in a tournament.

python examples/stock_sb3.py [STEPS [MATCHES]]
"""

import sys

import torch
from stable_baselines3 import PPO

from hn_env import CodedBot
from hn_env.sb3 import LearnerVecEnv
from hn_tournaments import run_tournament


def main(steps: int = 500_000, matches: int = 5_000) -> None:
    torch.set_num_threads(1)
    env = LearnerVecEnv(256, opponents=["half", "pacer", "hoarder", "adaptive"])
    settings = {"n_steps": 48, "batch_size": 1024, "n_epochs": 4, "gamma": 1, "learning_rate": 2e-3}
    policy = PPO("MlpPolicy", env, seed=0, device="cpu", **settings).learn(steps).policy

    # A CodedBot gets the observations of training, and its actions mean what they meant there.
    class Learned(CodedBot):
        def act(self, observations):
            # Seeded from the bot's own generator, so that a tournament repeats.
            torch.manual_seed(self.rng.integers(2**63))
            return policy.predict(observations, deterministic=False)[0]

    for row in run_tournament([Learned], matches=matches, seed=0).leaderboard:
        print(f"{row.name:<12}{row.margin:+.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
