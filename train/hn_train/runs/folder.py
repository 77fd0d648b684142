"""A run's folder: who may write to it, and what it holds."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tomli_w
from filelock import FileLock, Timeout

from hn_agents.file_names import FAMILY_FILE, FOLDER_ENTRY, POLICY_FILE
from hn_env import InputError
from hn_env.support.files import remove_drafts, write_whole
from hn_train.runs.checkpoint import Checkpoint
from hn_train.runs.curve import draw_curve
from hn_train.settings import SETTINGS_FORMAT, Settings

CHECKPOINT_FILE = "checkpoint.safetensors"
SETTINGS_FILE = "settings.toml"
CURVE_FILE = "curve.png"
LOG_FOLDER = "tensorboard"
_FILES = (CHECKPOINT_FILE, POLICY_FILE, SETTINGS_FILE, CURVE_FILE)
# Drawing one takes as long as 40,000 steps do.
_SECONDS_BETWEEN_CURVES = 20


class RunFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self._drawn_at = time.monotonic()
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file, and a run needs a folder.")
        if (self.path / FOLDER_ENTRY).exists():
            raise InputError(
                f"{self.path} holds a {FOLDER_ENTRY}, which would hide the policy from "
                "tournaments. Choose another folder with --out."
            )

    def holds_run(self) -> bool:
        return any((self.path / name).exists() for name in _FILES)

    def require_single(self) -> None:
        if (self.path / FAMILY_FILE).exists():
            raise InputError(
                f"{self.path} holds the runs of several seeds. Go on with them or replace them by "
                "--seeds (train_seeds), or choose another folder with --out."
            )

    def require_unused(self) -> None:
        if self.holds_run():
            raise InputError(
                f"{self.path} already holds a run. Go on with it by --resume, "
                "replace it by --overwrite, or choose another folder with --out."
            )

    def checkpoint(self) -> Checkpoint:
        if not (self.path / CHECKPOINT_FILE).exists():
            raise InputError(
                f"There is nothing to resume: {self.path} holds no {CHECKPOINT_FILE}. If a run was "
                "stopped in its first seconds, begin it again without --resume."
            )
        return Checkpoint.read(self.path / CHECKPOINT_FILE)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep a second run out. The system lifts the lock if this process is killed."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"Another run is training in {self.path} right now.") from None
        try:
            remove_drafts(self.path)
            yield
        finally:
            lock.release()

    def clear_logs(self) -> None:
        for file in (self.path / LOG_FOLDER).glob("events.out.tfevents.*"):
            file.unlink()
        (self.path / CURVE_FILE).unlink(missing_ok=True)

    def save(self, checkpoint: Checkpoint, finished: bool = True) -> None:
        """The checkpoint goes first, since the other files can be made again from it."""
        write_whole(self.path / CHECKPOINT_FILE, checkpoint.to_bytes())
        write_whole(self.path / POLICY_FILE, checkpoint.best.to_bytes())
        settings = {"version": SETTINGS_FORMAT.version, **checkpoint.settings}
        write_whole(self.path / SETTINGS_FILE, tomli_w.dumps(settings).encode())
        if finished or time.monotonic() > self._drawn_at + _SECONDS_BETWEEN_CURVES:
            curve = draw_curve(checkpoint.evaluations, checkpoint.settings)
            write_whole(self.path / CURVE_FILE, curve)
            self._drawn_at = time.monotonic()


def saved_settings(out: str | os.PathLike[str]) -> Settings:
    """The settings of the run in the folder `out`, to resume it with."""
    return Settings.from_dict({**RunFolder(out).checkpoint().settings, "out": out})
