"""A bar for work that has no standings to show."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

from hn_cli.terminal import err


@contextmanager
def progress_bar(doing: str, shown: bool = True) -> Iterator[Callable[[float], None]]:
    """A callback for the share done. It draws only on a terminal, and leaves nothing there."""
    with Progress(
        *(doing, BarColumn(30), TaskProgressColumn(), TimeElapsedColumn()),
        console=err,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        disable=not (shown and err.is_terminal),
    ) as bar:
        task = bar.add_task(doing, total=1)
        yield lambda share: bar.update(task, completed=share)
