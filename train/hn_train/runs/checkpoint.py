"""All that a run needs to go on, in one safetensors file."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from hn_agents.trained.policy import Policy, Sealed, Tensors, seal, unsealed
from hn_env.support.formats import Format
from hn_train.old_releases import with_later_keys
from hn_train.runs.history import Evaluation

CHECKPOINT = Format[Sealed]("checkpoint")
MAX_CHECKPOINT_BYTES = 8 * 2**30


@dataclass(frozen=True)
class Checkpoint:
    settings: Mapping[str, Any]
    learner: Tensors
    best: Policy
    snapshots: Sequence[Policy]
    evaluations: Sequence[Evaluation]
    fingerprints: Sequence[str] = ()
    """Of each opponent in `settings`."""

    @property
    def steps(self) -> int:
        return self.evaluations[-1].steps

    def to_bytes(self) -> bytes:
        tensors = dict(self.learner)
        policies = []
        for number, policy in enumerate([self.best, *self.snapshots]):
            description, weights = policy.pack(f"policy/{number}/")
            policies.append(description)
            tensors |= weights
        header = {
            "settings": self.settings,
            "policies": policies,
            "evaluations": [asdict(evaluation) for evaluation in self.evaluations],
            "fingerprints": list(self.fingerprints),
            # The checksum covers the tensors' values, but not their names.
            "learner": sorted(self.learner),
        }
        return seal(CHECKPOINT, header, tensors)

    @classmethod
    def read(cls, file: Path) -> Self:
        with unsealed(file, CHECKPOINT, MAX_CHECKPOINT_BYTES) as contents:
            header, tensors = contents
            best, *snapshots = (
                Policy.unpack(description, tensors, f"policy/{number}/")
                for number, description in enumerate(header["policies"])
            )
            learner = {key: array for key, array in tensors.items() if not key.startswith("policy")}
            header = with_later_keys(header, sorted(learner))
            if sorted(learner) != header["learner"]:
                raise ValueError("The names of its tensors have changed.")
            evaluations = [Evaluation.from_dict(values) for values in header["evaluations"]]
            fingerprints = header["fingerprints"]
            return cls(header["settings"], learner, best, snapshots, evaluations, fingerprints)
