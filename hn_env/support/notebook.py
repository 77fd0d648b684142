"""Progress in a notebook: one bar under the cell, which is redrawn in place and then removed."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ParamSpec

News = ParamSpec("News")

_REFRESH_SECONDS = 0.5


@contextmanager
def with_progress_bar(
    doing: str, share_done: Callable[..., float], callback: Callable[News, None] | None
) -> Iterator[Callable[News, None]]:
    """The caller's `callback`, which in a notebook also moves a bar."""
    tell = callback or (lambda *_, **__: None)
    # A notebook has imported IPython already. A terminal's IPython has no kernel.
    ipython = sys.modules.get("IPython")
    if not (ipython and hasattr(ipython.get_ipython(), "kernel")):
        yield tell
        return
    bar = ipython.display.display(_bar(doing, 0), raw=True, display_id=True)
    due = time.monotonic()

    def move(*news: News.args, **more: News.kwargs) -> None:
        nonlocal due
        tell(*news, **more)
        if time.monotonic() >= due:
            bar.update(_bar(doing, share_done(*news, **more)), raw=True)
            due = time.monotonic() + _REFRESH_SECONDS

    try:
        yield move
    finally:
        bar.update({"text/html": "", "text/plain": ""}, raw=True)


def _bar(doing: str, share: float) -> dict[str, str]:
    words = f"{doing}: {share:.0%}"
    html = f'<label><progress value="{share:.3f}"></progress> {words}</label>'
    return {"text/html": html, "text/plain": words}
