import os
import signal

import pytest

# Two test processes share two cores. Set before NumPy or torch is imported.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def clock(tmp_path_factory, monkeypatch):
    """Holds bots to their limits on time by the clock of `bot_clock`."""
    from bot_clock import install

    return install(tmp_path_factory.mktemp("clocks"), monkeypatch)
