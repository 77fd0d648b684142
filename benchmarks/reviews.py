"""Review three bots, and check each stated gain by a round robin before and after.

It prints the figures of docs/guides/review.md, and takes about three minutes on one core, on Linux.
"""

import math
import tempfile
from pathlib import Path

from scaling import adopt_orphans, cpu_seconds

from hn_agents import BUILT_INS, HEURISTICS
from hn_tournaments import review, run_tournament
from hn_tournaments.report.wording import half

MY_BOT = str(Path(__file__).parents[1] / "examples" / "my_bot.py")


def margin_among(entrant, field, seed):
    rows = run_tournament([entrant, *field], baselines=False, seed=seed, workers=1).leaderboard
    (row,) = (row for row in rows if row.name not in field)
    return row.margin, half(row.margin_ci)


def check(entrant, field, folder):
    out, began = Path(folder, f"{Path(entrant).stem}_reviewed.py"), cpu_seconds()
    result = review(entrant, field=field, seed=1, out=out, workers=1)
    print(f"{result.name} among {len(field)}, in {cpu_seconds() - began:.0f} CPU-seconds")
    print("".join(f"  {sentence}\n" for sentence in result.sentences()), end="")
    # A built-in plays beside its own copy in the field, as it does in its review.
    original = type("Copy", (BUILT_INS[entrant],), {}) if entrant in BUILT_INS else entrant
    (before, one), (after, other) = margin_among(original, field, 2), margin_among(out, field, 3)
    gain = f"{after - before:+.2f} ± {math.hypot(one, other):.2f}"
    print(f"  Round robins: {before:+.2f} before and {after:+.2f} after, {gain}", flush=True)


if __name__ == "__main__":
    adopt_orphans()
    with tempfile.TemporaryDirectory() as folder:
        check(MY_BOT, list(HEURISTICS), folder)
        check("pacer", list(HEURISTICS), folder)
        check("tactician", [*HEURISTICS, "champion"], folder)
