"""The command that repeats a stored run."""

from collections.abc import Sequence
from dataclasses import asdict

from hn_agents import BUILT_INS
from hn_env import Rules
from hn_env.support.shell import quoted
from hn_tournaments.settings import Limits, TournamentSettings
from hn_tournaments.storage.header import Header


def repeat_command(header: Header) -> str | None:
    """None if an entrant was a Python object, or the run has no single seed."""
    words = header.command
    if not words and header.arguments is not None:
        words = _tournament(header, header.arguments)
    return " ".join(map(quoted, [*words, "--seed", str(header.seed)])) if words else None


def _tournament(header: Header, arguments: Sequence[str]) -> list[str]:
    usual, settings, rules = TournamentSettings(), header.settings, header.settings.rules
    # A path that starts with a dash would be read as an option.
    words = ["hn", "tournament", *(f"./{a}" if a.startswith("-") else a for a in arguments)]
    built_ins = [each.source.location for each in header.entries if each.source.kind == "built-in"]
    if not settings.baselines:
        words.append("--no-baselines")
    elif not set(BUILT_INS) <= set(built_ins):
        # The built-ins of its day.
        words += [*(name for name in built_ins if name not in arguments), "--no-baselines"]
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
    words += ["--sandbox"] * header.sandbox + ["--in-process"] * header.in_process
    return [*words, "--matches", str(settings.matches)]
