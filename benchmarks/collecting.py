"""The peak memory of `collect` for one and ten million decisions, for docs/guides/studies.md."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LINEUP = ["tactician", "pacer", "random", "adaptive", "half", "hoarder"]
DECISIONS_A_MATCH = 144


def measure(decisions):
    from hn_tournaments import collect

    with tempfile.TemporaryDirectory() as folder:
        matches, out = -(-decisions // DECISIONS_A_MATCH), Path(folder, "decisions.parquet")
        size = collect(LINEUP, matches=matches, seed=1, workers=1, out=out).stat().st_size
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    took = f"{time.process_time():.0f} CPU-seconds"
    print(f"{decisions:,} decisions: {peak:.0f} MB at the peak, {size >> 20} MB on disk, {took}")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        measure(int(sys.argv[1]))
    else:
        # A process for each, since a peak never comes down.
        for decisions in (1_000_000, 10_000_000):
            subprocess.run([sys.executable, __file__, str(decisions)], check=True)
