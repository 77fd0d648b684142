"""`hn bots`."""

from rich.table import Table

from hn_cli.options import Json
from hn_cli.terminal import out, print_json


def bots(json: Json = False) -> None:
    """List the built-in bots."""
    from hn_agents.built_in import BUILT_INS, description

    rows = [{"name": name, "description": description(bot)} for name, bot in BUILT_INS.items()]
    if json:
        print_json(rows)
        return
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold")
    for row in rows:
        table.add_row(*row.values())
    out.print(table)
