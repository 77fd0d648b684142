import json
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest

from browsing import chromium, violations, watched_page
from classroom import after, bot_file
from cli import hn_here
from hn_agents import Half, Random
from hn_env import InputError, Rules
from hn_tournaments import evolve, load_blocks, load_result, run_tournament
from hn_tournaments.analysis.evolution.fermi import log_fixation, long_run_shares
from hn_tournaments.analysis.evolution.page import chance, standings

QUICK = {"baselines": False, "rules": Rules(3), "seed": 1, "workers": 1}
FIELD = ["pass", "half", "fixed", "random"]


def some_payoffs(kinds, players, seed):
    """At random, but with every table summing to 0."""
    payoffs = np.zeros((kinds, kinds, players - 1))
    seats = np.arange(1, players)
    for one, other in combinations(range(kinds), 2):
        payoffs[one, other] = np.random.default_rng([seed, one, other]).normal(0, 1, players - 1)
        payoffs[other, one] = (-payoffs[one, other] * seats / (players - seats))[::-1]
    return payoffs


def fitness(payoffs, population, who, mates):
    """Of the member `who`, at a table with the members `mates`."""
    kind, kinds = population[who], [population[mate] for mate in mates]
    rivals = set(kinds) - {kind}
    return payoffs[kind, rivals.pop(), kinds.count(kind)] if rivals else 0.0


def test_fixation_is_the_formula_over_every_table_that_can_be_seated():
    payoffs, size = some_payoffs(3, 4, 0), 7
    for mutant, resident in permutations(range(3), 2):
        total, product = 1, 1
        for mutants in range(1, size):
            population = [mutant] * mutants + [resident] * (size - mutants)
            one, other = (
                np.mean(
                    [
                        fitness(payoffs, population, who, mates)
                        for mates in combinations(set(range(size)) - {who}, 3)
                    ]
                )
                for who in (0, size - 1)
            )
            product *= np.exp(-0.7 * (one - other))
            total += product
        assert np.exp(log_fixation(payoffs, size, 0.7)[mutant, resident]) == pytest.approx(
            1 / total
        )


@pytest.mark.slow
def test_the_shares_are_those_of_a_direct_simulation():
    """Many populations, in which one member at a time copies another, and a mutant comes only once
    the last has been settled. Each holds its kind for as many turns as mutants fail."""
    payoffs, size, selection, runs = some_payoffs(3, 3, 4), 6, 0.6, 1500
    means = np.zeros((3, 3, size))
    for kind, rival in permutations(range(3), 2):
        for count in range(1, size):
            population = [kind] * count + [rival] * (size - count)
            tables = combinations(range(1, size), 2)
            means[kind, rival, count] = np.mean(
                [fitness(payoffs, population, 0, t) for t in tables]
            )
    rng = np.random.default_rng(0)
    resident, held = rng.integers(0, 3, runs), np.zeros(3)
    for turn in range(100):
        mutant, count = (resident + rng.integers(1, 3, runs)) % 3, np.ones(runs, int)
        while len(mixed := np.flatnonzero(count % size)):
            new, old, now = mutant[mixed], resident[mixed], count[mixed]
            lead = means[new, old, now] - means[old, new, size - now]
            learner = rng.integers(0, size, len(mixed)) < now
            teacher = rng.integers(0, size - 1, len(mixed)) < now - learner
            step = teacher.astype(int) - learner
            count[mixed] += step * (
                rng.random(len(mixed)) < 1 / (1 + np.exp(-selection * lead * step))
            )
        resident = np.where(count == size, mutant, resident)
        held += np.bincount(resident, minlength=3) * (turn >= 25)
    shares = long_run_shares(log_fixation(payoffs, size, selection))
    assert np.ptp(shares) > 0.15
    assert held / held.sum() == pytest.approx(shares, abs=0.015)


def test_strong_selection_stays_finite_and_exact():
    payoffs = some_payoffs(5, 6, 1)
    for population, selection in ((50, 1e6), (10_000, 1e3), (6, 0)):
        shares = long_run_shares(log_fixation(payoffs, population, selection))
        assert shares.sum() == pytest.approx(1)
    assert shares == pytest.approx([0.2] * 5)
    # Two kinds that hardly ever displace each other share in the ratio of those chances.
    assert long_run_shares(np.array([[0, -5000], [-5000 - np.log(3), 0]])) == pytest.approx(
        [0.75, 0.25]
    )


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evolution")
    markup = type("Markup", (Half,), {"name": "<img src=x onerror=alert(1)>"})
    return evolve([*FIELD, markup], out=folder, in_process=True, **QUICK), folder


def test_the_payoffs_are_known_margins():
    rules = Rules(deals=1, add_proceeds="never")
    result = evolve(["pass", "fair"], **{**QUICK, "rules": rules})
    # k bots that bid share the four lots, and each card is worth 24/52.
    bidders = [(4 / k - 4 / 6) * 24 / 52 for k in range(1, 6)]
    assert result.names == ["fair", "pass"]
    assert result.payoffs[0] == [[0] * 5, pytest.approx(bidders)]
    assert result.payoffs[1] == [pytest.approx([-4 / 6 * 24 / 52] * 5), [0] * 5]
    assert result.shares == pytest.approx([1, 0], abs=1e-6)
    verdicts = {each.mutant: each.verdict for each in result.invasions}
    assert verdicts == {"fair": "invades", "pass": "repelled"}


def test_the_document_follows_from_the_stored_blocks(stored):
    result, folder = stored
    document = json.loads((folder / "evolution.json").read_text())
    assert document == json.loads(json.dumps(result.to_dict()))
    assert np.ptp(document["payoffs_ci"], axis=-1).max() <= 0.2
    assert document["shares"] == pytest.approx(result.shares_at(1))
    rows = pd.DataFrame(load_blocks(folder))
    rows["table"] = rows.groupby("block").name.transform(lambda names: " ".join(sorted(names)))
    mean = rows[(rows.table == "fixed random random") & (rows.name == "random")].margin.mean()
    one, other = map(result.names.index, ("random", "fixed"))
    assert result.payoffs[one][other][1] == pytest.approx(mean)


@pytest.mark.slow
def test_the_shares_intervals_cover_and_narrow():
    """Two bots that are the same must share evenly, whatever noise says."""
    twin = type("Twin", (Random,), {})
    options = {**QUICK, "in_process": True, "selection": 0.3}
    runs = [evolve(["random", twin], **{**options, "seed": s, "matches": 90}) for s in range(25)]
    assert sum(low <= 0.5 <= high for run in runs for low, high in run.shares_ci[:1]) >= 21
    long = evolve(["random", twin], matches=9000, **options)
    assert np.ptp(long.shares_ci[0]) < np.mean([np.ptp(run.shares_ci[0]) for run in runs]) / 5


def test_a_stopped_run_resumes_to_the_same_result_and_its_matches_can_be_reused(tmp_path):
    def stop(share):
        if share > 0.4:
            raise KeyboardInterrupt

    whole = evolve(FIELD, matches=900, **QUICK)
    with pytest.raises(KeyboardInterrupt):
        evolve(FIELD, matches=900, out=tmp_path, progress=stop, **QUICK)
    with pytest.raises(InputError, match="--resume"):
        evolve(FIELD, matches=900, out=tmp_path, **QUICK)
    with pytest.raises(InputError, match="no round robin"):
        run_tournament(out=tmp_path, resume=True)
    with pytest.raises(InputError, match="holds an evolution"):
        load_result(tmp_path)
    assert evolve(out=tmp_path, resume=True, workers=1) == whole
    weak = evolve(out=tmp_path, resume=True, selection=0.01, workers=1)
    assert (weak.payoffs, weak.shares) == (whole.payoffs, whole.shares_at(0.01))


@pytest.mark.parametrize("matches", [None, 900])
def test_a_bot_that_goes_out_is_left_out_and_the_rest_go_on(matches, tmp_path):
    late = bot_file(tmp_path / "late.py", **after(2000, "os._exit(3)"))
    result = evolve([late, "half", "fixed"], matches=matches, **QUICK)
    assert result.names == ["fixed", "half"]
    assert result.disqualified == {"MyBot": "exited with code 3"}
    assert result.payoffs[0][1][0] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"population": 2}, "population must be a whole number from 3 to 10,000"),
        ({"selection": float("nan")}, "selection must be a number from 0"),
        ({"selection": -1}, "selection must be a number from 0"),
        ({"resume": True}, "--resume needs"),
        ({"entrants": ["half"]}, "2 to 64 strategies, not 1"),
    ],
)
def test_a_wrong_request_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        evolve(**{"entrants": FIELD, **QUICK, **options})


def test_unclear_invaders_are_counted_and_small_chances_can_be_read(stored):
    evolution = stored[0]
    unsure = [replace(each, verdict="unclear") for each in evolution.invasions]
    rows = standings(replace(evolution, invasions=unsure))
    assert {row.invaders for row in rows} == {f"none for sure, and {len(rows) - 1} unclear"}
    shown = list(map(chance, (0.5, 0.0123, 0.00123, 0.0000456, 0)))
    assert shown == ["50.0%", "1.2%", "0.12%", "0.0046%", "under 0.00001%"]


def test_the_command_prints_the_shares():
    shown = hn_here("evolve", "pass", "half", "--no-baselines", "--players", 3, "--workers", 1)
    assert shown.splitlines()[3].split()[:2] == ["half", "100.0%"]


@pytest.mark.slow
def test_the_page_draws_each_invasion_and_is_accessible(stored):
    result, folder = stored
    with chromium() as browser, watched_page(browser) as page:
        page.goto((folder / "evolution.html").as_uri())
        sure = sum(each.verdict == "invades" for each in result.invasions)
        assert page.locator(".invasions polyline").count() == sure > 0
        assert page.locator("figure.curves polyline").count() == 5
        assert "<img src=x" in page.inner_text("main")
        page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        assert violations(page) == {}
