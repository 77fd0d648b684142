"""Allowances for what earlier releases stored, pickled or named. It imports nothing of ours."""

from typing import Any

# Modules that have moved, since pickles store paths.
MOVED_MODULES = {
    "competition": "league.submit",
    "record": "storage.stored_run",
    "tournament": "round_robin",
}
MOVED_IN_LEAGUE = {"organising": "receipts"}

# Classes of `results` that have been renamed. Programs and pickles still use the old names.
_RENAMED_RESULTS = {"Family": "FamilyRow"}

# The first release knew a built-in by a hash of its source.
_FIRST_BUILT_INS = {
    "04d4461694b33d7443786fdb69009e2c5f3d2116b247323f1fcfb343c371d769",
    "fb63cf30de8aba5fed7d357ff18b00e069857404c6a237e8f05746ce9539b6f3",
    "83967654e57cff42d6562ec5ac4dd341dfa58a23c13d156b5e30a35bfa4d1f8f",
    "0866861fe9c075405357e45228bb5da2dc1e58faa459f1e698eb895c2d932fe4",
}

# How much of a bot's output the first two releases kept.
_LOG_BYTES = 64 * 1024

# How the summary of each kind of fault began, before a fault had a kind.
_FAULT_OPENINGS = {
    "load": ("can't load", "hung while loading"),
    "rules": ("can't play",),
    "slow": ("too slow",),
    "hung": ("hung",),
    "memory": ("used more than its", "ran out of memory"),
    "exit": ("exited",),
    "protocol": ("wrote something other", "closed its pipe"),
    "faulty": ("faulted on",),
}


def keep_old_result_names(module: dict[str, Any]) -> None:
    module.update({old: module[new] for old, new in _RENAMED_RESULTS.items()})


def with_later_fields(cls: type, state: dict[str, Any]) -> dict[str, Any]:
    """The state of a pickled dataclass, with the defaults of the fields that it has gained."""
    return dict(vars(cls(**state)))


def with_grade_id(grade: dict[str, Any]) -> dict[str, Any]:
    """The state of a pickled grade, which had no id of its own."""
    return {"id": grade["standing"].id or grade["standing"].name, **grade}


def todays_digest(digest: str) -> str:
    return "version 1" if digest in _FIRST_BUILT_INS else digest


def with_fault_kind(fault: dict[str, Any]) -> dict[str, Any]:
    """The fields of a stored or pickled fault."""
    summary = fault["summary"]
    kinds = (kind for kind, openings in _FAULT_OPENINGS.items() if summary.startswith(openings))
    return {"kind": next(kinds, "error"), **fault}


def name_the_design(facts: dict[str, Any]) -> dict[str, Any]:
    """From version 1 of `results.sqlite` to version 2."""
    return {"design": 1, **facts}


def name_the_kind(facts: dict[str, Any]) -> dict[str, Any]:
    """From version 2 of `results.sqlite` to version 3."""
    if "parts" in facts:
        return {"kind": "incremental", "seed": None, "incremental": facts["parts"], **facts}
    if "evolution" in facts:
        return {"kind": "evolution", "laps": facts["evolution"]["laps"], **facts}
    return {"kind": "final" if "final" in facts else "tournament", **facts}


def with_lateness_as_a_mark(entry: dict[str, Any]) -> dict[str, Any]:
    """From version 1 of `entry.json`, whose `late` was settled once and for all, to version 2."""
    return {**entry, "marked_late": entry.get("late", False)}


def same_surroundings(stored: str | None, now: str | None) -> bool:
    """The first release stored no hash of what lies around a bot."""
    return stored in (None, now)


def with_its_cut_marked(log: bytes) -> bytes:
    """Only the start of a long log was kept, and one byte more as a sign of that."""
    if len(log) <= _LOG_BYTES:
        return log
    return log[:_LOG_BYTES] + b"\n[The log stops here, at %d KB.]\n" % (_LOG_BYTES // 1024)
