"""What `hn play` and `hn replay` both take: bots for the seats, the pace, and a file to save."""

from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated

from typer import Option

from hn_env import InputError
from hn_env.bot import BotSource, bot_name
from hn_env.support.text import told_apart

Fast = Annotated[bool, Option("--fast", help="Leave out the pauses.")]
Save = Annotated[Path | None, Option(metavar="FILE", help="Save the match as a JSON replay.")]


def fill_seats(entrants: Sequence[str] | None, seats: int) -> list[BotSource]:
    """The entrants' bots, loaded or confined, and repeated until the seats are full."""
    from hn_agents.built_in import USUAL_COMPANY
    from hn_env.play.opponents import resolve

    named = entrants or [bot_name(bot) for bot in USUAL_COMPANY[:seats]]
    bots = [bot for entrant in named for bot in resolve(entrant, confine=True)]
    if len(bots) > seats:
        raise InputError(
            f"That is {len(bots)} bots for {seats} free seats. Name fewer, or raise --players."
        )
    return list(islice(cycle(bots), seats))


def seat_names(bots: Sequence[BotSource], taken: Sequence[str] = ()) -> list[str]:
    """The names in `taken`, then the bots' own, numbered where they repeat."""
    return told_apart([*taken, *map(bot_name, bots)])


def check_destination(save: Path | None) -> None:
    """Refuse before the match, rather than lose it afterwards."""
    if save is None:
        return
    if save.is_dir() or not save.parent.is_dir():
        raise InputError(f"--save needs a file in a folder that exists, and {save} is not that.")
    if save.exists() and save.suffix.lower() != ".json":
        raise InputError(f"--save would overwrite {save}, which is not a .json file.")
