"""Running `hn` as a user does."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stdout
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
    """What `hn` prints, run in this process, which is far quicker. Its errors are raised."""
    from hn_cli.app import app

    with pytest.raises(SystemExit) as ended, redirect_stdout(io.StringIO()) as printed:
        app([*map(str, arguments)], prog_name="hn")
    assert ended.value.code == code, printed.getvalue()
    return printed.getvalue()


def json_here(*arguments, **options):
    return json.loads(hn_here(*arguments, "--json", **options))
