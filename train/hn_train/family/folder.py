"""A family's folder: `family.toml`, and a run for each seed in `seed-1`, `seed-2` and so on."""

import os
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomli_w

from hn_agents.file_names import FAMILY_FILE, POLICY_FILE
from hn_env import InputError
from hn_env.errors import whole_number
from hn_env.seeds import MAX_SEED
from hn_env.support.files import read_toml, write_whole
from hn_env.support.formats import Format
from hn_train.runs.folder import CHECKPOINT_FILE, CURVE_FILE, SETTINGS_FILE, saved_settings
from hn_train.settings import Settings

FORMAT = Format[dict[str, Any]]("family")
MAX_SEEDS = 100


class FamilyFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.file = self.path / FAMILY_FILE

    def member(self, number: int) -> Path:
        return self.path / f"seed-{number}"

    def has_begun(self, number: int) -> bool:
        return (self.member(number) / CHECKPOINT_FILE).exists()

    def first_begun(self) -> Path | None:
        return next((self.member(n) for n in range(1, MAX_SEEDS + 1) if self.has_begun(n)), None)

    def save(self, seeds: int, first_seed: int, settings: Settings) -> None:
        values: dict[str, Any] = {"version": FORMAT.version, "seeds": seeds}
        values["first_seed"] = first_seed
        if not self.first_begun():
            # To resume with, if it is stopped before any seed has saved its own.
            values["settings"] = settings.to_dict()
        write_whole(self.file, tomli_w.dumps(values))

    def read(self) -> tuple[int, int]:
        """How many seeds there are, and the first."""
        if not self.file.exists():
            raise InputError(f"There are no seeds to resume: {self.path} holds no {FAMILY_FILE}.")
        values = read_toml(self.file, FORMAT)
        return (
            whole_number(f"{self.file}: seeds", values.get("seeds"), 2, MAX_SEEDS),
            whole_number(f"{self.file}: first_seed", values.get("first_seed"), 0, MAX_SEED),
        )

    def settings(self) -> Settings:
        """What to resume it with."""
        _, first_seed = self.read()
        if begun := self.first_begun():
            settings = saved_settings(begun)
        elif isinstance(values := read_toml(self.file, FORMAT).get("settings"), dict):
            settings = Settings.from_dict(values)
        else:
            raise InputError(
                f"There is nothing to resume: no seed in {self.path} has a checkpoint, and "
                f"{FAMILY_FILE} holds no settings. Begin it again with --overwrite."
            )
        return replace(settings, out=self.path, seed=first_seed)

    def members(self) -> list[Path]:
        """Those on disk, whatever `family.toml` says."""
        return [path for n in range(1, MAX_SEEDS + 1) if (path := self.member(n)).exists()]

    def clear(self) -> None:
        """Remove the run or the family that was here, and nothing else."""
        for path in self.members():
            shutil.rmtree(path)
        for name in (CHECKPOINT_FILE, POLICY_FILE, SETTINGS_FILE, CURVE_FILE):
            (self.path / name).unlink(missing_ok=True)
