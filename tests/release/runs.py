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

# Release 2.
EXACT_JSON_2 = {
    "tournament": "tournament bots/most.py half fixed fair pacer hoarder adaptive tactician "
    f"all-in random --no-baselines --rule deals=2 {FEW} --seed 31",
    "review": f"review bots/third.py --field half --field pacer --players 3 {FEW} --seed 32",
    "evolve": f"evolve bots/third.py half pacer --no-baselines --players 3 {FEW} --seed 33",
    "exploit-exact-wins": "exploit half --exact --objective wins --players 5 --rule deals=1 "
    "--rule purse=4",
    "replay": "replay half adaptive pacer random fair --players 5 --rule auction=first_price "
    "--rule add_proceeds=ask --seed 34",
}
# In this order, in one folder.
SHAPED_JSON_2 = {
    "league-init": "league init cup --players 3 --matches 60 --no-baselines",
    "league-invite": "league invite cup third dice most",
    "submit": "submit bots/third.py bots/dice.py bots/most.py --to cup --workers 1",
    "league-withdraw": "league withdraw cup most",
    "league-restore": "league restore cup most",
    "league-revoke": "league revoke cup most",
    "league-status": "league status cup",
    "league-final": "league final cup --places 1 --budget 120",
    "league-grades": "league grades cup",
    "report": "report cup/final",
    "new": "new kit --league cup",
}
FAMILY = {**TRAINING, "algo": "lookahead", "opponents": ["half"]}
