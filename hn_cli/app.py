"""The list of commands, and what becomes of an error in any of them.

A command's module imports its heavy libraries inside the command, so that `hn --help` is quick.
"""

import logging
import sys
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from hn_cli.options import Command, CommandGroup, spread_groups
from hn_cli.terminal import err, plain
from hn_env import BotError, InputError
from hn_env.support.extras import how_to_install

# Each is a function, or a Typer app of subcommands, of that name in a module of that name.
COMMANDS = (
    *("new", "bots", "check", "duel", "compare", "review", "tournament", "report"),
    *("play", "replay", "train", "exploit", "evolve", "league", "submit", "serve"),
)

app = typer.Typer(
    cls=CommandGroup, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
for name in COMMANDS:
    command = getattr(import_module(f"hn_cli.{name}"), name)
    if isinstance(command, typer.Typer):
        for each in command.registered_commands:
            assert each.callback
            each.callback, each.cls = spread_groups(each.callback), Command
        app.add_typer(command, name=name, cls=CommandGroup, no_args_is_help=True)
    else:
        app.command(cls=Command)(spread_groups(command))


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("high-hopes"))
        raise typer.Exit


@app.callback()
def hn(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Learn and rank bidding strategies on the card game High Hopes."""


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        style = "yellow" if record.levelno >= logging.WARNING else "dim"
        err.print(plain(record.getMessage(), style), soft_wrap=True)


def _fail(message: str) -> NoReturn:
    err.print(plain("Error:", "bold red"), plain(message), soft_wrap=True)
    sys.exit(1)


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        # A name in another alphabet must not end a run whose terminal can't show it.
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    for package in ("hn_env", "hn_agents", "hn_tournaments", "hn_train", "hn_server", "hn_cli"):
        logger = logging.getLogger(package)
        logger.setLevel(logging.INFO)
        logger.addHandler(_Notices())
        logger.propagate = False
    try:
        app(prog_name="hn")
    except InputError as error:
        _fail(str(error))
    except BotError as error:
        from hn_agents.loading.blame import describe

        first, _, rest = str(error).partition("\n")
        cause = f"{first.partition(' failed: ')[0]} failed: {describe(error.__cause__ or error)}"
        _fail(f"{cause}\n{rest}".strip())
    except ModuleNotFoundError as error:
        if not (advice := how_to_install(error.name)):
            raise
        _fail(advice)
    except OSError as error:
        _fail(f"{error.strerror}: {error.filename}" if error.filename else str(error))
