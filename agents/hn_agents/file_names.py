"""The files that say what kind of folder they are in."""

POLICY_FILE = "policy.safetensors"
FOLDER_ENTRY = "bot.py"
COMPETITION_FILE = "tournament.toml"
FAMILY_FILE = "family.toml"
RESULTS_FILE = "results.sqlite"
