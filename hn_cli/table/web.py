"""`hn play --web`: the same match as in the terminal, in a browser."""

import threading
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hn_cli.terminal import err, out, plain
from hn_env import Replay, Rules
from hn_env.bot import BotSource
from hn_server.play.alone import table_for_one
from hn_server.play.room import TableSetup


def play_in_browser(
    rules: Rules,
    seed: int,
    bots: Sequence[BotSource],
    adviser: BotSource,
    save: Path | None,
    port: int,
) -> None:
    """Until Ctrl-C. The first match is on `seed`, and any later one on a fresh seed."""

    def finished(match: Replay) -> None:
        out.print(f"A match has ended. For its cards again, add --seed {match.seed}", style="dim")
        try:
            if save:
                match.save(save)
                out.print(plain(f"Saved as {save}", "dim"), soft_wrap=True)
        except OSError as error:
            err.print(plain(f"It is not saved: {error}. The page can still save it.", "yellow"))

    setup = TableSetup(
        rules, bots, adviser, hints=True, patience=None, first_seed=seed, finished=finished
    )
    with table_for_one(setup, port) as (server, address), suppress(KeyboardInterrupt):
        out.print(plain(f"Your seat is at {address} (Ctrl-C closes the table)"), soft_wrap=True)
        # With some browsers the call lasts for as long as they are open.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()
