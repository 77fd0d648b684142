"""The commands and settings behind the stored runs. Paths start from a folder with `bots` in it."""

TOURNAMENTS = {
    "combinations": "bots/third.py bots/dice.py --players 3 --matches 1500 --seed 11",
    "sampled": "bots/most.py bots/dice.py champion tactician adaptive pacer hoarder fair fixed "
    "half random all-in --no-baselines --matches 4800 --seed 12",
    "groups": "bots/crowd.py random pacer --no-baselines --players 3 --matches 100 --seed 13 "
    "--in-process",
}

FURTHER_VERSION = "submit bots/dice.py --name ada --to league --seed 23 --workers 1"

FEW = "--matches 300 --workers 1"
# The league's tests hold `submit` and `report`.
EXACT_JSON = {
    "tournament": f"tournament bots/third.py half random pacer --no-baselines --players 3 {FEW} "
    "--seed 1",
    "tournament-duels": "tournament tactician fair random --no-baselines --format duels "
    f"--rank-by wins --preset cash {FEW} --seed 2",
    "duel": f"duel bots/dice.py adaptive --players 5 {FEW} --seed 3",
    "compare": f"compare bots/most.py bots/third.py --field pacer --field random {FEW} --seed 4",
    "exploit-exact": "exploit half --exact --players 5 --rule deals=1 --rule purse=6",
    "replay": "replay bots/third.py tactician random --players 3 --seed 5",
}
SHAPED_JSON = {
    "bots": "bots",
    "check": "check bots/dice.py --players 3 --seed 6",
    "exploit-trained": "exploit half --players 3 --steps 1 --matches 30 --seed 7",
    "train": "train --out agent --opponents half --players 3 --steps 1 --seed 8",
}

# With `opponents=[Half]`.
TRAINING = {
    "seed": 3,
    "players": 3,
    "hidden": [8],
    "learners": 32,
    "rollout": 4,
    "batch": 64,
    "steps": 768,
    "interval": 256,
    "eval_matches": 30,
}
