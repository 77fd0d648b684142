"""The `hn` command. All terminal output is made in this package."""

__all__ = ["main"]


def main() -> None:
    """Run the `hn` command on this program's arguments, and exit."""
    try:
        from hn_cli.app import run

        run()
    except KeyboardInterrupt:
        # Typer does the same once a command has begun.
        raise SystemExit(130) from None
