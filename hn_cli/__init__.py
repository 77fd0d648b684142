"""The `hn` command. All terminal output is made in this package."""

import atexit
import gc
import os

__all__ = ["main"]


def main() -> None:
    """Run the `hn` command on this program's arguments, and exit."""
    # Numba's many objects live as long as the command. Searching them for garbage, over and over as
    # they load and once more at the exit, took a quarter of a short command's time.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    # A policy's products are so small that NumPy's other threads only spin, each on a whole core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        from hn_cli.app import run

        run()
    except KeyboardInterrupt:
        # Typer does the same once a command has begun.
        raise SystemExit(130) from None
