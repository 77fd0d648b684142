"""Train an agent from Python, and see how it does against each heuristic.

Usage: python examples/train_agent.py [STEPS]
"""

import sys

from hn_agents import HEURISTICS
from hn_train import Settings, evaluate, train

settings = Settings(
    out="runs/example",
    steps=int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000,
    # Any entrant can be an opponent, such as "my_bot.py", and so can a subclass of Bot.
    opponents=["all-in", "half", "pacer", "adaptive", "tactician"],
    seed=1,
)
run = train(settings, overwrite=True)

agent = run.bot()
for name, bot in HEURISTICS.items():
    margin = evaluate(agent, bot, matches=3_000, seed=2).margin
    print(f"alone among {name:<10} {margin.mean:+.2f} ± {margin.error:.2f}")
print(f"To rank it: hn tournament {run.folder}")
