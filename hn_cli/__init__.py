"""The `hn` command. All terminal output is made in this package."""

__all__ = ["main"]


def main() -> None:
    from hn_cli.app import run

    run()
