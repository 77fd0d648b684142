import re
import runpy
from importlib import import_module

import pytest

from cli import ROOT

MAKER = runpy.run_path(str(ROOT / "docs" / "make_api.py"))
PAGE = (ROOT / "docs" / "api.md").read_text("utf-8")
PUBLIC = (
    *("hn_env", "hn_env.gym_env", "hn_env.pettingzoo_env", "hn_env.replay", "hn_env.sb3"),
    *("hn_agents", "hn_agents.policy", "hn_train"),
    *("hn_tournaments", "hn_tournaments.league", "hn_tournaments.report", "hn_server", "hn_cli"),
)


def test_the_page_is_up_to_date():
    assert MAKER["page"]() == PAGE, "Run: python docs/make_api.py"


def test_no_other_module_promises_names():
    assert tuple(re.findall(r"^## (\S+)$", PAGE, re.M)) == PUBLIC


@pytest.mark.parametrize("name", PUBLIC)
def test_it_describes_exactly_the_names_in_all(name):
    section = PAGE.split(f"\n## {name}\n")[1].split("\n## ")[0]
    described = re.findall(r"^### (\w+)\n\n(?:`[^\n]*`\n\n)?[^\n]+\n", section, re.M)
    elsewhere = re.findall(r"\.(\w+)`", section.partition("Also here: ")[2])
    assert sorted(described + elsewhere) == sorted(import_module(name).__all__)
