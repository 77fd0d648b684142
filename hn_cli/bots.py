"""`hn bots`."""

from rich.table import Table

from hn_cli.options import Json
from hn_cli.terminal import out, print_json


def bots(json: Json = False) -> None:
    """List the built-in bots."""
    from hn_agents.built_in import ALL_BUILT_INS, BUILT_INS, description

    described = {name: description(bot) for name, bot in ALL_BUILT_INS.items()}
    if json:
        print_json(
            [
                {"name": name, "description": text, "baseline": name in BUILT_INS}
                for name, text in described.items()
            ]
        )
        return
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold")
    for name, text in described.items():
        table.add_row(name, text if name in BUILT_INS else f"{text} It plays only if you name it.")
    out.print(table)
