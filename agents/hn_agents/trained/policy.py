"""A trained network as a bot, and its file. It plays through NumPy, without torch or pickle."""

import copy
import hashlib
import json
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self, get_args

import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike, NDArray

from hn_agents.file_names import POLICY_FILE
from hn_agents.trained.network_bot import NetworkBot, draw
from hn_env import BatchBot, Coding, InputError, Rules, Views
from hn_env.coding.coding import CODINGS
from hn_env.engine.observation import Observations
from hn_env.errors import check_choice
from hn_env.rules import RULES_VERSION
from hn_env.support.formats import Format, NewerFormatError, check_version
from hn_env.view import Floats, Ints

MAX_POLICY_BYTES = 64 * 2**20
# A slice of a batch whose activations stay in the processor's cache.
_SLICE = 1024

Activation = Literal["tanh", "relu"]
Weights = NDArray[np.float32]
Tensors = Mapping[str, NDArray[Any]]
Sealed = tuple[dict[str, Any], Tensors]

POLICY = Format[Sealed]("policy")


@dataclass(frozen=True, eq=False)
class Policy:
    """A perceptron from an observation to a preference for each action.

    `layers` are (weight, bias) pairs, shaped as in `torch.nn.Linear`. The preferences are the
    logits of a mixed strategy, or with `greedy` they are values, and the best is played.
    """

    layers: tuple[tuple[Weights, Weights], ...]
    activation: Activation
    coding: Coding
    trained_for: tuple[Rules, ...]
    greedy: bool = False
    ancestors: tuple[str, ...] = field(default=(), repr=False)
    """The built-ins whose weights its training began from, directly or through other policies."""

    def __post_init__(self) -> None:
        check_choice("activation", self.activation, get_args(Activation))
        check_choice("actions", self.coding.actions, ("ladder", "exact"))
        width = self.coding.observation_size
        for weight, bias in self.layers:
            if bias.ndim != 1 or weight.shape != (len(bias), width):
                raise InputError("The layers do not fit together.")
            if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
                raise InputError("Some weights are not finite.")
            width = len(bias)
        if not self.layers or {self.coding.choices(rules) for rules in self.trained_for} != {width}:
            raise InputError("The last layer does not fit the actions.")

    def preferences(self, observations: Observations) -> Weights:
        """A row for each action and a column for each observation."""
        values = observations.T
        for depth, (weight, bias) in enumerate(self.layers):
            if depth and self.activation == "tanh":
                np.tanh(values, out=values)
            elif depth:
                # Against a row, which NumPy does twice as fast as against a number.
                np.maximum(values, np.zeros_like(values[0]), out=values)
            values = weight @ values
            values += bias[:, None]
        return values

    def choose(
        self, observations: Observations, masks: NDArray[np.bool_] | None, rng: np.random.Generator
    ) -> Ints:
        """An action for each observation, among those that `masks` allow."""
        actions = np.empty(len(observations), np.int64)
        for start in range(0, len(actions), _SLICE):
            rows = slice(start, start + _SLICE)
            logits = self.preferences(observations[rows])
            if masks is not None:
                logits[~masks[rows].T] = -np.inf
            if self.greedy:
                actions[rows] = logits.argmax(axis=0)
            else:
                actions[rows] = draw(logits, rng)
        return actions

    def pack(self, prefix: str = "") -> tuple[dict[str, Any], Tensors]:
        """What `unpack` needs: a description for JSON, and tensors named from `prefix`."""
        description: dict[str, Any] = {
            "layers": len(self.layers),
            "activation": self.activation,
            "greedy": self.greedy,
            "coding": {"actions": self.coding.actions, "refine": self.coding.refine},
            "rules": [rules.to_dict() for rules in self.trained_for],
        }
        if self.coding.version > 1:
            description["coding_version"] = self.coding.version
        if self.ancestors:
            description["ancestors"] = list(self.ancestors)
        tensors: dict[str, Weights] = {}
        for depth, (weight, bias) in enumerate(self.layers):
            tensors |= {f"{prefix}{depth}.weight": weight, f"{prefix}{depth}.bias": bias}
        return description, tensors

    @classmethod
    def unpack(cls, description: Mapping[str, Any], tensors: Tensors, prefix: str = "") -> Self:
        layers = tuple(
            (tensors[f"{prefix}{depth}.weight"], tensors[f"{prefix}{depth}.bias"])
            for depth in range(description["layers"])
        )
        coding = CODINGS[description.get("coding_version", 1)](**description["coding"])
        rules = tuple(Rules.preset(**fields) for fields in description["rules"])
        greedy, ancestors = description["greedy"], tuple(map(str, description.get("ancestors", ())))
        return cls(layers, description["activation"], coding, rules, greedy, ancestors)

    def to_bytes(self) -> bytes:
        """The contents of a file that `load_policy` reads."""
        return seal(POLICY, *self.pack(), self.coding.version)


class PolicyBot(NetworkBot):
    """A trained policy. It plays its mixed strategy, drawing from the bot's `rng`."""

    def __init__(self, policy: Policy, name: str = "policy") -> None:
        super().__init__(policy.coding, name)
        self.policy = policy

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # The weights never change, so the copies share them.
        twin = copy.copy(self)
        vars(twin).update(
            copy.deepcopy(vars(self), memo | {id(self.policy): self.policy, id(self): twin})
        )
        return twin

    def _own_coding(self) -> Coding:
        return self.policy.coding

    def check_rules(self, rules: Rules) -> None:
        """Refuse rules that it can't play, and warn of those that it wasn't trained for."""
        policy = self.policy
        if rules in policy.trained_for:
            return
        difference = _difference(rules, policy.trained_for)
        if policy.coding.choices(rules) != policy.coding.choices(policy.trained_for[0]):
            raise InputError(
                f"{self.name} can't play these rules: it bids exact chips, and was trained for "
                f"another amount of money ({difference})."
            )
        _warned.add((self.name, self.actions, rules))
        logging.getLogger("hn_agents").warning(
            "%s wasn't trained for these rules (%s), so it may play badly.", self.name, difference
        )

    def _check_once(self, rules: Rules) -> None:
        if (self.name, self.actions, rules) not in _warned:
            self.check_rules(rules)

    def bid_batch(self, views: Views) -> Ints:
        self._check_once(views.rules)
        return super().bid_batch(views)

    def _logits(self, observations: Observations, views: Views) -> Floats:
        self._check_once(views.rules)
        logits: Floats = self.policy.preferences(observations).T.astype(np.float64)
        logits[~self.policy.coding.masks(views)] = -np.inf
        if self.policy.greedy:
            logits[np.arange(logits.shape[1]) != logits.argmax(axis=1)[:, None]] = -np.inf
        return logits

    def act(self, observations: Observations) -> ArrayLike:
        masks = self.action_masks() if self.actions == "exact" else None
        return self.policy.choose(observations, masks, self.rng)

    def add_to_stakes_batch(self, views: Views) -> Any:
        if self.policy.trained_for[0].add_proceeds == "ask":
            return self.bid_batch(views)
        return BatchBot.add_to_stakes_batch(self, views)


# So that a process says it once, however many seats and matches a policy plays.
_warned: set[tuple[str, str, Rules]] = set()


def _difference(asked: Rules, trained_for: tuple[Rules, ...]) -> str:
    """How `asked` differs from the nearest rules that a policy knows."""
    wanted = asked.to_dict()
    options = [rules.to_dict() for rules in trained_for]
    known = min(options, key=lambda fields: len(fields.items() - wanted.items()))
    names = [name for name in wanted if wanted[name] != known[name]]
    return ", where it knows ".join(
        " ".join(f"{name}={fields[name]}" for name in names) for fields in (wanted, known)
    )


def load_policy(path: str | os.PathLike[str]) -> PolicyBot:
    """The bot in a policy's file, or in the folder that `hn train` wrote."""
    file = Path(path).expanduser().absolute()
    if file.is_dir():
        file /= POLICY_FILE
    with unsealed(file, POLICY, MAX_POLICY_BYTES) as (description, tensors):
        policy = Policy.unpack(description, tensors)
    return PolicyBot(policy, file.parent.name if file.name == POLICY_FILE else file.stem)


def seal(
    format: Format[Sealed],
    description: Mapping[str, Any],
    tensors: Tensors,
    coding: int = max(CODINGS),
) -> bytes:
    """A safetensors file that says what it is, with its versions and a checksum."""
    arrays = {name: np.array(array, np.float32, order="C") for name, array in tensors.items()}
    header = {
        "kind": format.name,
        "versions": _versions(format) | {"coding": coding},
        **description,
    }
    header["sha256"] = _checksum(header, arrays)
    # One key, because safetensors writes several in any order, and equal runs give equal files.
    return safetensors.numpy.save(arrays, {"high-hopes": json.dumps(header)})


@contextmanager
def unsealed(file: Path, format: Format[Sealed], max_bytes: int) -> Iterator[Sealed]:
    """What `seal` was given, as of today's version.

    Whatever the block finds missing or misshapen counts as damage.
    """
    kind = format.name
    if not file.is_file():
        raise InputError(f"There is no {kind} at {file}.")
    if file.stat().st_size > max_bytes:
        raise InputError(f"{file} is too large: a {kind} may have {max_bytes >> 20} MB at most.")
    try:
        with safetensors.safe_open(file, "np") as opened:
            header = json.loads((opened.metadata() or {}).get("high-hopes", "{}"))
            if header.get("kind") != kind:
                raise _OtherKindError(f"{file} is not a {kind} that `hn train` wrote.")
            for part, known in _versions(format).items():
                check_version(part, header["versions"][part], known, file)
            tensors = {name: opened.get_tensor(name) for name in opened.keys()}  # noqa: SIM118
        if header.pop("sha256") != _checksum(header, tensors):
            raise ValueError("Its checksum does not match.")
        yield format.upgrade((header, tensors), header["versions"]["format"], file)
    except (_OtherKindError, NewerFormatError, OSError):
        raise
    except Exception as error:
        cause = f"It lacks {error}." if isinstance(error, KeyError) else error
        raise InputError(f"The {kind} {file} is damaged. {cause}") from None


class _OtherKindError(InputError):
    """A file that may be sound, but holds something else."""


def _versions(format: Format[Sealed]) -> dict[str, int]:
    return {"format": format.version, "coding": max(CODINGS), "rules": RULES_VERSION}


def _checksum(header: Mapping[str, Any], tensors: Tensors) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name in sorted(tensors):
        digest.update(tensors[name].astype("<f4", casting="equiv").tobytes())
    return digest.hexdigest()
