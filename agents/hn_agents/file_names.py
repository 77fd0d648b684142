"""The files that say what kind of folder they are in."""

POLICY_FILE = "policy.safetensors"
FOLDER_ENTRY = "bot.py"
PROGRAM_FILE = "bot.toml"
COMPETITION_FILE = "tournament.toml"
# A copy of a league's settings as they were last used.
KEPT_SETTINGS = "tournament.last.toml"
FAMILY_FILE = "family.toml"
RESULTS_FILE = "results.sqlite"
