"""The command that repeats a stored run."""

from dataclasses import asdict

from hn_agents import BUILT_INS
from hn_env import Rules
from hn_env.support.shell import quoted
from hn_tournaments.settings import Limits, TournamentSettings
from hn_tournaments.storage.sqlite import Facts


def repeat_command(facts: Facts, settings: TournamentSettings) -> str | None:
    """None if an entrant was a Python object, or the run has no single seed."""
    words = facts["command"] or (facts["arguments"] is not None and _tournament(facts, settings))
    return " ".join(map(quoted, [*words, "--seed", str(facts["seed"])])) if words else None


def _tournament(facts: Facts, settings: TournamentSettings) -> list[str]:
    usual, rules = TournamentSettings(), settings.rules
    # A path that starts with a dash would be read as an option.
    words = [
        "hn",
        "tournament",
        *(f"./{a}" if a.startswith("-") else a for a in facts["arguments"]),
    ]
    sources = [entry["source"] for entry in facts["entries"]]
    built_ins = [source["location"] for source in sources if source["kind"] == "built-in"]
    if not settings.baselines:
        words.append("--no-baselines")
    elif set(built_ins) != set(BUILT_INS):
        # The built-ins of its day.
        words += [*(name for name in built_ins if name not in facts["arguments"]), "--no-baselines"]
    words += ["--players", str(rules.players)] * (rules.players != usual.rules.players)
    for flag, values, defaults in (
        ("--rule", rules.to_dict(), Rules(rules.players).to_dict()),
        ("--limit", asdict(settings.limits), asdict(Limits())),
    ):
        for name, value in values.items():
            words += [flag, f"{name}={value}"] * (value != defaults[name])
    for name in ("format", "rank_by"):
        value = getattr(settings, name)
        words += [f"--{name.replace('_', '-')}", value] * (value != getattr(usual, name))
    words += ["--sandbox"] * facts["sandbox"] + ["--in-process"] * facts["in_process"]
    return [*words, "--matches", str(settings.matches)]
