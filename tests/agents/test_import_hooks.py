"""Using the package must not change how, or how fast, everything else is imported."""

import importlib
import subprocess
import sys

import pytest

from classroom import bot_file
from hn_agents import load_bot

HOOKS = """
import sys
{imports}
import gymnasium, pettingzoo
gymnasium.spec("HighHopes-v0"), pettingzoo.spec("parallel", "HighHopes-v0")
import hn_agents, hn_env.crew, hn_tournaments
assert hn_agents.load_bot("half") is hn_agents.Half
assert hn_env.crew is sys.modules["hn_env.play.crew"]
print([hook for hook in sys.meta_path if type(hook).__module__.startswith("hn_")])
"""


@pytest.mark.parametrize(
    "imports", ["import hn_env", "import gymnasium, hn_env", "import hn_env, pettingzoo"]
)
def test_built_in_opponents_leave_no_hook(imports):
    script = HOOKS.format(imports=imports)
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_after_a_users_file_only_its_own_names_are_looked_into(tmp_path, monkeypatch):
    (tmp_path / "own_table.py").touch()
    load_bot(bot_file(tmp_path / "mine.py", "return 1"))
    walks = []
    monkeypatch.setattr("hn_agents.loading.homes._calling_home", lambda: walks.append(1))
    for name, expected in (("somebody_elses_library", 0), ("own_table", 1)):
        with pytest.raises(ModuleNotFoundError):
            importlib.import_module(name)
        assert len(walks) == expected
