"""The options that several commands share."""

import inspect
import logging
import os
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from typer import Option
from typer.core import TyperCommand, TyperGroup

if TYPE_CHECKING:
    from hn_env import Rules
    from hn_tournaments import Limits

_GAME = "The game"

Players = Annotated[
    int | None, Option(help="Seats at the table, 3 to 10. Default: 6.", rich_help_panel=_GAME)
]
Preset = Annotated[
    str | None, Option(metavar="NAME", help="classic (the default) or cash.", rich_help_panel=_GAME)
]
Rule = Annotated[
    list[str] | None,
    Option(
        metavar="NAME=VALUE",
        help="Change one rule: deals, purse, auction, add_proceeds, scoring, chips_per_token or "
        "hold_back. Repeatable.",
        rich_help_panel=_GAME,
    ),
]
Seed = Annotated[
    int | None, Option(help="Repeat a run exactly. Default: a fresh seed.", rich_help_panel=_GAME)
]
Json = Annotated[bool, Option("--json", help="Print one JSON document, and nothing else.")]


def rule_changes(players: int | None, rule: list[str] | None) -> dict[str, Any]:
    """The fields of `Rules` that `--players` and `--rule` set."""
    from hn_env import InputError

    changes: dict[str, Any] = {} if players is None else {"players": players}
    for setting in rule or []:
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(f"--rule takes NAME=VALUE, as in deals=3, not {setting!r}.")
        name, value = name.replace("-", "_"), _number_or_word(text)
        if changes.setdefault(name, value) != value:
            raise InputError(f"{name} is given twice, as {changes[name]} and as {value}.")
    return changes


def _number_or_word(text: str) -> int | str:
    try:
        return int(text)
    except ValueError:
        return text.strip("\"'")


@dataclass(frozen=True)
class Game:
    """The options that choose the rules and the draws."""

    players: Players = None
    preset: Preset = None
    rule: Rule = None
    seed: Seed = None

    @property
    def rules(self) -> "Rules":
        from hn_env import Rules

        return Rules.preset(self.preset or "classic", **rule_changes(self.players, self.rule))

    @property
    def rules_if_given(self) -> "Rules | None":
        return self.rules if self.players is not None or self.preset or self.rule else None


_RUNNING = "Running the bots"

Workers = Annotated[
    int | None, Option(help="Worker processes. Default: one a core.", rich_help_panel=_RUNNING)
]
Sandbox = Annotated[
    bool,
    Option("--sandbox", help="Confine each bot with bubblewrap.", rich_help_panel=_RUNNING),
]
InProcess = Annotated[
    bool,
    Option(
        "--in-process",
        help="Run bots in this process with no limits, for a debugger.",
        rich_help_panel=_RUNNING,
    ),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on a Dask cluster.", rich_help_panel=_RUNNING)
]
Limit = Annotated[
    list[str] | None,
    Option(
        metavar="NAME=VALUE",
        help="Change one limit: load_seconds, hang_seconds, memory_mb, cpu_seconds, "
        "cpu_ms_per_bid, fault_share, build_seconds or build_memory_mb. Repeatable.",
        rich_help_panel=_RUNNING,
    ),
]
NoBaselines = Annotated[bool, Option("--no-baselines", help="Leave the built-in bots out.")]
Matches = Annotated[int | None, Option(help="The least that each entrant plays. Default: 20000.")]
Format = Annotated[
    Literal["tables", "duels"] | None,
    Option(help="Mixed tables (the default), or each alone among copies of each other."),
]
RankBy = Annotated[Literal["margin", "wins"] | None, Option(help="Default: margin.")]
Field = Annotated[
    list[str] | None,
    Option(metavar="ENTRANT", help="An opponent. Repeatable. Default: the built-ins."),
]
Resume = Annotated[bool, Option("--resume", help="Go on with the run in --out.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the run in --out.")]


def _make_limits(limit: list[str] | None) -> "Limits | None":
    from hn_env import InputError
    from hn_tournaments import Limits

    values = {}
    for setting in limit or []:
        name, _, text = setting.partition("=")
        name = name.strip().replace("-", "_")
        if name in values:
            _warn_of_repeat(f"--limit {name}", text)
        try:
            values[name] = float(text)
        except ValueError:
            raise InputError(
                f"--limit takes NAME=NUMBER, as in hang_seconds=5, not {setting!r}."
            ) from None
    return Limits.from_dict(values) if values else None


@dataclass(frozen=True)
class Running:
    """The options that say where the bots run, and under what limits."""

    workers: Workers = None
    limit: Limit = None
    sandbox: Sandbox = False
    in_process: InProcess = False
    scheduler: Scheduler = None

    @property
    def keywords(self) -> dict[str, Any]:
        """Those that were given, as the function behind a command takes them."""
        values = {**vars(self), "limits": _make_limits(self.limit), "limit": None}
        return {name: v for name, v in values.items() if v is not None and v is not False}


def spread_groups(command: Callable[..., None]) -> Callable[..., None]:
    """`command` as Typer wants it, with the options of each `Game` or `Running` in its signature.

    `Annotated[Running, "scheduler"]` leaves that option out. A `Path` has its `~` expanded, which
    no shell does in `--out=~/results`.
    """
    parameters: list[inspect.Parameter] = []
    groups: dict[str, Any] = {}
    for name, parameter in inspect.signature(command).parameters.items():
        group, *without = get_args(parameter.annotation) or [parameter.annotation]
        if group in (Game, Running):
            groups[name] = group
            members = inspect.signature(group).parameters.values()
            parameters += [each for each in members if each.name not in without]
        else:
            parameters.append(parameter)

    @wraps(command, assigned=("__name__", "__doc__"))
    def spread(**values: Any) -> None:
        values = {name: _expanded(value) for name, value in values.items()}
        for name, group in groups.items():
            given = [each.name for each in fields(group) if each.name in values]
            values[name] = group(**{option: values.pop(option) for option in given})
        command(**values)

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters]
    spread.__annotations__ = {each.name: each.annotation for each in parameters}
    vars(spread)["__signature__"] = inspect.Signature(parameters)
    return spread


def _expanded(value: Any) -> Any:
    if isinstance(value, list):
        return [_expanded(each) for each in value]
    # Unlike `Path.expanduser`, this leaves the ~ of a name that is no user's.
    return Path(os.path.expanduser(value)) if isinstance(value, Path) else value  # noqa: PTH111


def _warn_of_repeat(flag: str, last: object) -> None:
    logging.getLogger(__name__).warning(
        "%s is given more than once, and only the last counts: %s", flag, last
    )


def _mark_flags(parameters: list[Any]) -> None:
    """Some versions of Typer show `<bool>` after a flag, as if it took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""


class CommandGroup(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _mark_flags(self.get_params(ctx))
        super().format_help(ctx, formatter)


class Command(TyperCommand):
    """Says so when one value of an option silently replaces another."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _mark_flags(self.get_params(ctx))
        super().format_help(ctx, formatter)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        values, _, order = self.make_parser(ctx).parse_args(list(args))
        for option in dict.fromkeys(order):
            if order.count(option) > 1 and isinstance(last := values.get(option.name or ""), str):
                _warn_of_repeat(option.opts[0], "(hidden)" if "token" in option.opts[0] else last)
        return super().parse_args(ctx, args)
