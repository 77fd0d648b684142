"""`hn league`, and its subcommands."""

from typer import Typer

from hn_cli.league import grades, people, playing, setup, status

league = Typer(help="Run a standing competition, from the invitations to the grades.")

for command in (
    *(setup.init, people.invite, people.revoke, people.extend, people.rename, people.remove),
    *(status.status, playing.withdraw, playing.restore, playing.watch, playing.final),
    *(grades.grades, setup.backup),
):
    league.command()(command)
