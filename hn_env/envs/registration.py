"""Entering the environments in Gymnasium's and PettingZoo's registries.

Each is registered once its library is imported, before or after this package. Importing them
here would triple the time and the memory that a bot's process takes to start.
"""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

ENV_ID = "HighHopes-v0"


def _with_gymnasium(gymnasium: ModuleType) -> None:
    gymnasium.register(
        ENV_ID,
        entry_point="hn_env.gym_env:HighHopesEnv",
        vector_entry_point="hn_env.gym_env:HighHopesVectorEnv",
    )


def _with_pettingzoo(pettingzoo: ModuleType) -> None:
    pettingzoo.register("parallel", ENV_ID, entry_point="hn_env:parallel_env")
    pettingzoo.register("aec", ENV_ID, entry_point="hn_env:aec_env")


class _AfterImport:
    """An import hook for one module. (wrapt has one, but takes as long to import as NumPy.)"""

    def __init__(self, name: str, action: Callable[[ModuleType], None]) -> None:
        self.name, self.action = name, action
        self.waiting = True

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != self.name or not self.waiting:
            return None
        self.waiting = False
        spec = find_spec(name)
        self.waiting = True
        if spec is not None:
            loader: Any = spec.loader
            execute = loader.exec_module

            def execute_and_act(module: ModuleType) -> None:
                del loader.exec_module
                execute(module)
                self.waiting = False
                self.action(module)

            loader.exec_module = execute_and_act
        return spec


def register_environments() -> None:
    for name, register in (("gymnasium", _with_gymnasium), ("pettingzoo", _with_pettingzoo)):
        if name in sys.modules:
            register(sys.modules[name])
        else:
            sys.meta_path.insert(0, _AfterImport(name, register))
