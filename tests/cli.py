"""Running `hn` as a user does."""

import json
import subprocess
import sys
from pathlib import Path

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
