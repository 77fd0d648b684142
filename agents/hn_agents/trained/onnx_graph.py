"""A network from any library, as an ONNX file: checked, and run on batches of any size."""

import os
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hn_env import InputError
from hn_env.coding.coding import CODINGS, MAX_REFINE
from hn_env.engine.ladder import RUNGS
from hn_env.support.extras import require

Array = NDArray[Any]

# The others are onnxruntime's own, and some of their operators open files.
_STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(float16)": np.float16}
_BY_WIDTH = {build().observation_size: build for build in CODINGS.values()}
_REFINES = {(RUNGS - 1) * n + 1: n for n in range(1, MAX_REFINE + 1)}
# Rows at a time, so that the activations need little memory however large the batch is.
_SLICE = 1024


class OnnxGraph:
    """Observations and memories in, logits and new memories out. A memory has a row a seat."""

    def __init__(self, model: bytes) -> None:
        self._model = model
        self._session = _session(model)
        self._inputs: list[Any] = self._session.get_inputs()
        first, self._memories = next(iter(self._inputs), None), self._inputs[1:]
        if first is None or len(first.shape) != 2 or first.shape[1] not in _BY_WIDTH:
            raise InputError(
                f"Its first input has the shape {_shown(first)}, and should be (batch, "
                f"{min(_BY_WIDTH)}): a row of observations for each seat. The width is "
                f"{_widths_in_words()}."
            )
        if wrong := [each for each in self._inputs if each.type not in _TYPES]:
            raise InputError(f"Its input {wrong[0].name!r} is a {wrong[0].type}, not float32.")
        # An export that names no dynamic axis takes the batch of its example, and no other.
        self._fixed = first.shape[0] if isinstance(first.shape[0], int) else None
        self._axes = [self._batch_axis(each) for each in self._memories]
        self._outputs = [each.name for each in self._session.get_outputs()][: len(self._inputs)]
        self.coding = _BY_WIDTH[first.shape[1]](refine=self._refine(first.shape[1]))

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxGraph, (self._model,)

    def __deepcopy__(self, memo: dict[int, Any]) -> "OnnxGraph":
        """It never changes, so the copies of a bot share it."""
        return self

    def __repr__(self) -> str:
        return f"OnnxGraph({sha256(self._model).hexdigest()[:16]})"

    def blank_memories(self, rows: int) -> list[Array]:
        return [
            np.zeros((rows, *each.shape[:axis], *each.shape[axis + 1 :]), _TYPES[each.type])
            for each, axis in zip(self._memories, self._axes, strict=True)
        ]

    def run(self, observations: Array, memories: Sequence[Array]) -> list[Array]:
        """The logits, and then each new memory."""
        rows, step = len(observations), self._fixed or _SLICE
        parts = [
            self._run_slice([each[start : start + step] for each in (observations, *memories)])
            for start in range(0, rows, step)
        ]
        return [np.concatenate(each)[:rows] for each in zip(*parts, strict=True)]

    def _run_slice(self, arrays: Sequence[Array]) -> list[Array]:
        rows, axes = self._fixed or len(arrays[0]), [0, *self._axes]
        feed = {}
        for each, array, axis in zip(self._inputs, arrays, axes, strict=True):
            full = array if len(array) == rows else np.resize(array, (rows, *array.shape[1:]))
            feed[each.name] = np.ascontiguousarray(full.swapaxes(0, axis), _TYPES[each.type])
        try:
            logits, *memories = map(np.asarray, self._session.run(self._outputs, feed))
        except Exception as error:
            raise InputError(f"It fails on a batch of {rows}: {error}") from None
        if logits.ndim != 2 or len(logits) != rows or logits.shape[1] not in _REFINES:
            raise InputError(
                f"Its first output has the shape {logits.shape} for a batch of {rows}, and should "
                f"be (batch, {min(_REFINES)}): a logit for each rung of the ladder."
            )
        given = [feed[each.name].shape for each in self._memories]
        if given != (returned := [each.shape for each in memories]):
            raise InputError(
                f"Each input after the first is a memory, and needs an output of its shape after "
                f"the logits. The inputs are {given}, and the outputs are {returned}."
            )
        return [logits, *(m.swapaxes(0, a) for m, a in zip(memories, self._axes, strict=True))]

    def _batch_axis(self, memory: Any) -> int:
        """Torch's recurrent layers have it second, as in (layers, batch, width)."""
        usual = 1 if len(memory.shape) == 3 else 0
        free = [axis for axis, size in enumerate(memory.shape) if not isinstance(size, int)]
        if self._fixed and not free:
            free = [a for a in (usual, 0) if memory.shape[a : a + 1] == [self._fixed]][:1]
        if len(free) != 1 or free[0] > 1:
            raise InputError(
                f"Its memory {memory.name!r} has the shape {_shown(memory)}, and should be "
                "(batch, width) or (layers, batch, width), with the same batch as the observations."
            )
        return free[0]

    def _refine(self, width: int) -> int:
        """By a trial, since an export often leaves its outputs' shapes unsaid."""
        logits = self.run(np.zeros((3, width), np.float32), self.blank_memories(3))[0]
        return _REFINES[logits.shape[1]]


def _session(model: bytes) -> Any:
    require("onnxruntime", "onnx")
    # Otherwise onnxruntime reports each session to its maker.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnx
    import onnxruntime
    from google.protobuf.message import DecodeError

    try:
        parsed = onnx.load_model_from_string(model)
    except DecodeError:
        raise InputError("It is not an ONNX model, or it is damaged.") from None
    own = {function.domain for function in parsed.functions if "microsoft" not in function.domain}
    for part in _parts(parsed):
        if isinstance(part, onnx.TensorProto) and (part.data_location or part.external_data):
            raise InputError(
                "Its weights are in another file, which is never read. Export it as one file, "
                "with external_data=False in torch.onnx.export."
            )
        if isinstance(part, onnx.NodeProto) and part.domain not in (*_STANDARD_DOMAINS, *own):
            raise InputError(f"{part.domain}.{part.op_type} is not a standard ONNX operator.")

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    options.add_session_config_entry("session.load_model_format", "ONNX")
    try:
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    except Exception as error:
        raise InputError(f"onnxruntime can't load it: {error}") from None


def matrices_in(model: bytes) -> list[NDArray[np.float32]]:
    """Its weights that have two axes. Nothing is run, and no other file is read."""
    require("onnx")
    import onnx

    try:
        return [
            onnx.numpy_helper.to_array(part).astype(np.float32)
            for part in _parts(onnx.load_model_from_string(model))
            if isinstance(part, onnx.TensorProto) and len(part.dims) == 2 and all(part.dims)
            if not (part.data_location or part.external_data)
        ]
    except Exception:
        # It raises whatever a wrong shape leads to.
        raise InputError("It is not an ONNX model, or it is damaged.") from None


def _parts(message: Any) -> Iterator[Any]:
    """A protobuf message and all that is nested in it, since a tensor may lie at any depth."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for each in [value] if hasattr(value, "ListFields") else value:
                yield from _parts(each)


def _shown(tensor: Any) -> str:
    sizes = [str(n) if isinstance(n, int) else "batch" for n in getattr(tensor, "shape", ())]
    return f"({', '.join(sizes)})"


def _widths_in_words() -> str:
    _, history, revising, both = _BY_WIDTH
    return f"{history} with history, {revising} with revising, and {both} with both"
