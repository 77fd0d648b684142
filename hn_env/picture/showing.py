"""Showing a finished match: in another page, in a notebook, or as a file."""

from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from hn_env.errors import InputError, whole_number
from hn_env.picture import pages, pixels, story
from hn_env.picture.moment import Moment
from hn_env.support.files import write_whole

if TYPE_CHECKING:
    from hn_env.replay.match import Replay

# The longest match under the default deals, nine seats in an open outcry, has under 700.
MOST_EMBEDDED, MOST_IN_A_GIF, MOST_IN_A_PAGE = 700, 1000, 5000


def moments_of(
    replay: "Replay", seat: int | None = None, deal: int | None = None, most: int = MOST_IN_A_PAGE
) -> list[Moment]:
    """With a `seat`, only what that seat could see. `deal` counts from 1."""
    rules = replay.rules
    deals = range(rules.deals)
    if deal is not None:
        deals = deals[whole_number("deal", deal, 1, rules.deals) - 1 : deal]
    if seat is not None:
        seat = whole_number("seat", seat, 0, rules.players - 1)
    moments = list(islice(story.told(replay, seat, deals), most + 1))
    if len(moments) > most:
        raise InputError(
            f"This match takes over {most:,} pictures, which is too many. Choose one deal, with "
            "--deal N or deal=N."
        )
    return moments


def check_picture_file(path: str | PathLike[str]) -> Path:
    file = Path(path).expanduser()
    if file.suffix.lower() not in (".html", ".htm", ".gif"):
        raise InputError(f"A match is drawn as a .html or a .gif file, and {path} is neither.")
    if file.is_dir() or not file.parent.is_dir():
        raise InputError(f"{path} is not a file in a folder that exists.")
    return file


def write_picture(
    replay: "Replay", path: str | PathLike[str], seat: int | None, deal: int | None
) -> None:
    file = check_picture_file(path)
    if file.suffix.lower() == ".gif":
        write_whole(file, pixels.gif(moments_of(replay, seat, deal, MOST_IN_A_GIF)))
    else:
        write_whole(file, pages.page(pages.player(moments_of(replay, seat, deal))))


def first_moments(replay: "Replay", seat: int | None = None) -> list[Moment]:
    """The whole match or, if that is long, its first deals. The last caption then says so."""
    moments = list(islice(story.told(replay, seat, range(replay.rules.deals)), MOST_EMBEDDED + 1))
    if len(moments) <= MOST_EMBEDDED:
        return moments
    whole = [moment for moment in moments if moment.deal < moments[-1].deal]
    note = f"This match is long, so it is shown only as far as deal {moments[-1].deal:,}."
    return [*whole, whole[-1].then(note, 5)]


def embedded(replay: "Replay", seat: int | None = None) -> str:
    """Markup that plays the match in any page that runs `pages.script`. It holds no seed.

    With a `seat`, it holds only what that seat could see.
    """
    return pages.player(first_moments(replay, seat))


def in_notebook(replay: "Replay") -> str:
    return pages.notebook_frame(embedded(replay))
