"""`[entries] forbid`: an entry may not use a forbidden built-in, or be trained from it."""

import io
from dataclasses import replace

import numpy as np
import pytest

from classroom import bot_file
from handing_in import bot, write
from hn_agents import Champion, Master
from hn_agents.trained.shipped import shipped_policy
from hn_tournaments.league.entering.forbidden import forbidden_use
from leagues import hand_in, small_league

MASTER = shipped_policy(Master._weights)


def found(tmp_path, files):
    finding = forbidden_use(write(tmp_path / "entry", files), ["master", "tactician"])
    return finding and finding.detail.partition(", and ")[2]


def moved(policy, spread, **changes):
    """As training might leave it, with noise of `spread` times the weights' own."""
    rng = np.random.default_rng(1)
    layers = [
        (w + rng.normal(0, spread * w.std(), w.shape).astype("f"), b) for w, b in policy.layers
    ]
    return replace(policy, layers=tuple(layers), **changes).to_bytes()


@pytest.mark.parametrize(
    "top",
    [
        "from hn_agents import Master as Base",
        "from hn_agents.heuristics.tactician import Tactician",
        "import hn_agents as a; Base = a.trained.master.Master",
        "from hn_agents import *; Base = Master",
        "from hn_agents import load_bot; Base = load_bot('built-in:master')",
        "import hn_agents; Base = hn_agents.BUILT_INS['tactician']",
    ],
)
def test_an_import_is_found_in_any_module_that_plays(tmp_path, top):
    files = {"bot.py": bot(1, "import lib.mine"), "lib/mine.py": top}
    assert found(tmp_path, files) == "lib/mine.py uses it in line 1."


def test_a_program_in_python_is_read_as_the_script_that_it_is(tmp_path):
    script = "if __name__ == '__main__':\n    from hn_agents import Master"
    files = {"bot.toml": 'command = ["python3", "run.py"]', "run.py": script}
    assert found(tmp_path, files) == "run.py uses it in line 2."


def test_a_rival_in_a_test_or_a_namesake_of_ones_own_is_no_use_of_it(tmp_path):
    script = "\nif __name__ == '__main__':\n    from hn_agents import Master\n"
    files = {
        "bot.py": bot(1, "from hn_agents import Pacer  # Not Master.\nx = 'master'", "Master")
        + script,
        "train.py": "from hn_agents import Master",
        "champion.safetensors": Champion._weights.read_bytes(),
        "other.safetensors": moved(MASTER, 30),
    }
    assert found(tmp_path, files) is None


def test_its_weights_are_found_copied_converted_or_trained_on(tmp_path):
    arrays = io.BytesIO()
    np.savez(arrays, *(weight.T.astype(float) for weight, _ in MASTER.layers))
    cases = [
        ("mine.bin", Master._weights.read_bytes(), "holds its weights"),
        ("mine.npz", arrays.getvalue(), "holds its weights"),
        ("unmarked.safetensors", moved(MASTER, 0.5), "was trained from it"),
        ("far.safetensors", moved(MASTER, 30, ancestors=("master",)), "was trained from it"),
    ]
    for name, contents, how in cases:
        assert found(tmp_path / name, {"bot.py": bot(1), name: contents}) == f"{name} {how}."


@pytest.mark.parametrize(
    ("spread", "kind", "turned", "how"),
    [
        (0, "float32", True, "holds its weights"),
        (0, "float16", False, "was trained from it"),
        (0.5, "float32", True, "was trained from it"),
        (30, "float32", False, None),
    ],
)
def test_its_weights_are_found_in_an_onnx_file(tmp_path, spread, kind, turned, how):
    onnx, rng = pytest.importorskip("onnx"), np.random.default_rng(1)
    weights = [w + rng.normal(0, spread * w.std(), w.shape) for w, _ in MASTER.layers]
    tensors = [onnx.numpy_helper.from_array((w.T if turned else w).astype(kind)) for w in weights]
    model = onnx.helper.make_model(onnx.helper.make_graph([], "net", [], [], tensors))
    file = write(tmp_path, {"net.onnx": model.SerializeToString()}) / "net.onnx"
    finding = forbidden_use(file, ["master"])
    assert (finding and finding.detail.partition(", and ")[2]) == (how and f"net.onnx {how}.")


@pytest.mark.slow
def test_a_league_refuses_what_the_files_show_and_what_only_the_check_does(tmp_path):
    cup, work = small_league(tmp_path / "cup", forbid=["master", "tactician"]), tmp_path / "class"
    hidden = "import hn_agents\nBase = hn_agents.load_bot({!r}[::-1])"
    bot_file(work / "borrows.py", "return Base().bid(view)", top=hidden.format("retsam"))
    write(work, {"extends.py": hidden.format("naicitcat") + "\nclass Mine(Base): pass"})
    write(work, {"plain.py": "from hn_agents import Master\nclass Mine(Master): pass"})
    write(work, {"allowed.py": "from hn_agents import Champion\nclass Mine(Champion): pass"})
    write(work, {"warm/policy.safetensors": moved(MASTER, 0.1)})
    told = {each.name: each.message for each in hand_in(cup, work)}
    assert told.pop("allowed").startswith("Your entry was accepted")
    assert "forbids the built-in tactician, and your bot has loaded it" in told.pop("extends")
    assert "plain.py uses it in line 1" in told["plain"]
    assert len(told) == 3
    assert all("forbids the built-in master" in message for message in told.values())
