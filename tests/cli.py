"""Running `hn` as a user does."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
HN = [sys.executable, "-P", "-m", "hn_cli"]


def hn(*arguments, code=0, **options):
    """Run `hn`, and check its exit code and that it shows none of our tracebacks."""
    done = subprocess.run(
        [*HN, *map(str, arguments)], capture_output=True, text=True, timeout=240, **options
    )
    assert done.returncode == code, done.stdout + done.stderr
    assert "hn_cli/app.py" not in done.stderr, done.stderr
    return done


def hn_json(*arguments, **options):
    return json.loads(hn(*arguments, "--json", **options).stdout)


def hn_here(*arguments, code=0):
    """Run `hn` in this process, which is far quicker. Its errors are raised, and not printed."""
    from hn_cli.app import app

    with pytest.raises(SystemExit) as ended:
        app([*map(str, arguments)], prog_name="hn")
    assert ended.value.code == code
