"""Entering the environments in Gymnasium's and PettingZoo's registries.

That happens once Gymnasium is imported, before or after this package. Importing it here would
triple the time and the memory that a bot's process takes to start.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

ENV_ID = "HighHopes-v0"
SELF_PLAY_ID = "HighHopesSelfPlay-v0"


def _with_gymnasium(gymnasium: ModuleType) -> None:
    gymnasium.register(
        ENV_ID,
        entry_point="hn_env.gym_env:HighHopesEnv",
        vector_entry_point="hn_env.gym_env:HighHopesVectorEnv",
    )
    gymnasium.register(
        SELF_PLAY_ID,
        entry_point="hn_env.gym_env:refuse_one_seat",
        vector_entry_point="hn_env.gym_env:HighHopesSelfPlayEnv",
    )


def _with_pettingzoo(pettingzoo: ModuleType) -> None:
    pettingzoo.register("parallel", ENV_ID, entry_point="hn_env:parallel_env")
    pettingzoo.register("aec", ENV_ID, entry_point="hn_env:aec_env")


class _WaitForGymnasium:
    """An import hook that removes itself. (wrapt has one, but is as slow to import as NumPy.)"""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        # PettingZoo imports Gymnasium, so whichever comes first finishes last.
        if name not in ("gymnasium", "pettingzoo"):
            return None
        finders = (each for each in sys.meta_path if each is not self)
        spec = next(filter(None, (finder.find_spec(name, path) for finder in finders)), None)
        if spec is not None:
            loader: Any = spec.loader
            execute = loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                del loader.exec_module
                sys.meta_path.remove(self)
                execute(module)
                _register()

            loader.exec_module = execute_and_register
        return spec


def _register() -> None:
    _with_gymnasium(import_module("gymnasium"))
    if find_spec("pettingzoo"):
        _with_pettingzoo(import_module("pettingzoo"))


def register_environments() -> None:
    if "gymnasium" in sys.modules:
        _register()
    else:
        sys.meta_path.insert(0, _WaitForGymnasium())
