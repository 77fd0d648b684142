"""ONNX files as entrants. The graphs are built by hand, so that their answers are known."""

import pickle

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from classroom import needs_bubblewrap
from handing_in import zipped
from hn_agents import load_bot
from hn_agents.policy import Policy, PolicyBot
from hn_env import Coding, InputError, Rules, Tables, record_match
from hn_tournaments import Limits, check, league, run_tournament, submit

RULES = Rules(players=3)
node = helper.make_node


def tensor(name, *shape):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape or None)


def saved(path, nodes, inputs, outputs, **weights):
    arrays = [numpy_helper.from_array(np.asarray(value), name) for name, value in weights.items()]
    graph = helper.make_graph(nodes, "bot", inputs, list(map(tensor, outputs)), arrays)
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, path)
    return path


def weights(width=51, actions=24):
    return np.random.default_rng(0).normal(size=(width, actions)).astype(np.float32)


def linear(path, width=51, actions=24, batch="n"):
    product = [node("MatMul", ["x", "w"], ["logits"])]
    return saved(path, product, [tensor("x", batch, width)], ["logits"], w=weights(width, actions))


def counter(path, memory=("n", 1), batch="n"):
    """It plays the rung whose number is how many turns its seat has had, this one included."""
    nodes = [
        node("Add", ["memory", "one"], ["count"]),
        node("Reshape", ["count", "column"], ["flat"]),
        node("Sub", ["flat", "rungs"], ["off"]),
        node("Abs", ["off"], ["far"]),
        node("Mul", ["far", "steep"], ["logits"]),
    ]
    constants = {"one": np.float32(1), "steep": np.float32(-1e4), "column": [-1, 1]}
    inputs = [tensor("x", batch, 51), tensor("memory", *memory)]
    rungs = np.arange(24, dtype=np.float32)
    return saved(path, nodes, inputs, ["logits", "count"], rungs=rungs, **constants)


def limits(replay, seat):
    return [lot.limits[seat] for deal in replay.deals for lot in deal.lots]


@pytest.mark.parametrize(
    ("coding", "batch"),
    [
        (Coding(), "n"),
        (Coding(), 1),
        (Coding(refine=2, history=True), 4),
        (Coding(history=True, revising=True), "n"),
    ],
)
def test_it_plays_as_our_own_perceptron_of_the_same_weights(coding, batch, tmp_path):
    rules = Rules(players=5, auction="open_outcry")
    shape = coding.observation_size, coding.choices(rules)
    ours = PolicyBot(
        Policy(((weights(*shape).T, np.zeros(shape[1], "f")),), "relu", coding, (rules,))
    )
    theirs = pickle.loads(pickle.dumps(load_bot(linear(tmp_path / "net.onnx", *shape, batch))))
    assert theirs.name == "net"
    assert record_match([theirs] * 5, rules, 1).deals == record_match([ours] * 5, rules, 1).deals
    views = Tables(rules, 2, np.arange(3)).views()
    assert theirs.probabilities(views) == pytest.approx(ours.probabilities(views), abs=1e-5)


@pytest.mark.parametrize(
    ("memory", "batch"), [(("n", 1), "n"), ((1, "n", 1), "n"), ((1, 1, 1), 1), ((2, 1), 2)]
)
def test_each_seat_has_a_memory_that_the_till_moves_too(memory, batch, tmp_path):
    rules = Rules(players=3, purse=10_000, add_proceeds="ask")
    replay = record_match([load_bot(counter(tmp_path / "c.onnx", memory, batch))] * 3, rules, 3)
    # The ladder's first rungs are 2.5% of the purse apart.
    turns, purses = np.zeros(3), np.full(3, rules.purse)
    for deal in replay.deals:
        turns += 1
        assert deal.lots[0].limits == pytest.approx(purses * turns * 0.025, rel=0.12)
        turns[deal.dealer] += 1


def test_asking_for_its_probabilities_leaves_its_memory_alone(tmp_path):
    bot, views = load_bot(counter(tmp_path / "c.onnx")), Tables(RULES, 0).views()
    bot.bid_batch(views)
    assert [bot.probabilities(views).argmax(axis=1).tolist() for _ in "ab"] == [[2, 2, 2]] * 2


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: linear(path, width=50), r"\(batch, 50\), and should be \(batch, 51\)"),
        (lambda path: linear(path, actions=25), r"\(3, 25\) .* should be \(batch, 24\)"),
        (lambda path: counter(path, memory=(1, 1)), r"memory 'memory' .* \(batch, width\)"),
        (lambda path: path.write_text("not a model"), "not an ONNX model"),
        (lambda path: path.write_bytes(b""), "can't load it"),
    ],
)
def test_a_wrong_file_is_told_the_right_shape(write, message, tmp_path):
    write(tmp_path / "net.onnx")
    with pytest.raises(InputError, match=message):
        load_bot(tmp_path / "net.onnx")


@pytest.mark.parametrize("where", ["weights", "constant"])
def test_it_reads_no_other_file(where, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = onnx.load(linear(tmp_path / "net.onnx"))
    if where == "constant":
        model.graph.node.insert(0, node("Constant", [], ["w"], value=model.graph.initializer.pop()))
    onnx.save(model, "net.onnx", save_as_external_data=True, convert_attribute=True)
    with pytest.raises(InputError, match="external_data=False"):
        load_bot("net.onnx")


def test_only_standard_operators_run(tmp_path):
    own = [node("Gelu", ["x"], ["logits"], domain="com.microsoft")]
    with pytest.raises(InputError, match="not a standard ONNX operator"):
        load_bot(saved(tmp_path / "net.onnx", own, [tensor("x", "n", 51)], ["logits"]))


@pytest.mark.slow
def test_a_graph_that_never_ends_is_stopped_in_a_process_of_its_own(tmp_path):
    def scalar(name, kind):
        return helper.make_tensor_value_info(name, kind, [])

    body = helper.make_graph(
        [node("Identity", ["go"], ["on"]), node("Neg", ["old"], ["new"])],
        "forever",
        [scalar("i", TensorProto.INT64), scalar("go", TensorProto.BOOL), tensor("old")],
        [scalar("on", TensorProto.BOOL), tensor("new")],
    )
    nodes = [node("MatMul", ["x", "w"], ["y"]), node("Loop", ["n", "", "y"], ["z"], body=body)]
    file = saved(tmp_path / "a.onnx", nodes, [tensor("x", "n", 51)], ["z"], w=weights(), n=2**62)
    (tmp_path / "sent.zip").write_bytes(zipped({"a.onnx": file.read_bytes()}))
    (report,) = check(tmp_path / "sent.zip", rules=RULES, limits=Limits(load_seconds=2))
    assert not report.passed
    assert "2 s" in report.findings[-1].detail


@pytest.mark.slow
@needs_bubblewrap
def test_it_enters_a_sandboxed_league_and_stays_confined(tmp_path):
    cup = league.init(tmp_path / "cup", rules=RULES, matches=60, baselines=["half"], sandbox=True)
    file = counter(tmp_path / "North.onnx")
    assert submit([file], to=cup.parent, workers=1).result["North"].faults == 0
    (stored,) = cup.parent.glob("submissions/**/*.onnx")
    with pytest.raises(InputError, match="trusted:"):
        load_bot(stored)
    options = {"baselines": False, "rules": RULES, "matches": 60, "seed": 1, "workers": 1}
    apart, here = (run_tournament([file, "half"], in_process=x, **options) for x in (False, True))
    assert apart["North"].margin == here["North"].margin
    assert limits(record_match([stored] * 3, RULES, 1), 0) == limits(
        record_match([file] * 3, RULES, 1), 0
    )
