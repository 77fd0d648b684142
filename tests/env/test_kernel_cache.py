"""Machine code on disk is used for as long as its sources stand, and no longer."""

import ast
import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import hn_env
from hn_env.support.kernel_cache import CACHE_VARIABLE, SHARED_SOURCES

PACKAGE = Path(hn_env.__file__).parent
KERNEL = """
from hn_env.engine.jit import compiled
from hn_env.engine.helper import number

@compiled
def ten_times():
    return 10 * number()

print(ten_times(), "loaded" if ten_times.stats.cache_hits else "compiled")
"""
HELPER = "from hn_env.engine.jit import inlined\n\n@inlined\ndef number():\n    return {}\n"


@pytest.mark.slow
def test_a_changed_helper_recompiles_its_callers_in_other_packages(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "hn_env", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "other.py").write_text(KERNEL)
    helper, cache = tmp_path / "hn_env/engine/helper.py", tmp_path / "cache"

    def run():
        command = [sys.executable, "-B", "-c", "import other"]
        variables = os.environ | {CACHE_VARIABLE: str(cache), "PYTHONPATH": str(tmp_path)}
        return subprocess.check_output(command, cwd=tmp_path, env=variables, text=True).split()

    helper.write_text(HELPER.format(1))
    assert run() == ["10", "compiled"]
    assert run() == ["10", "loaded"]
    files = len(list(cache.rglob("*")))
    helper.write_text(HELPER.format(2))
    assert run() == ["20", "compiled"]
    assert len(list(cache.rglob("*"))) == files
    for file in cache.rglob("*.nb?"):
        file.write_bytes(file.read_bytes()[:40])
    assert run() == ["20", "compiled"]


def test_the_key_covers_every_module_that_a_kernel_reads_from():
    shared = {file for pattern in SHARED_SOURCES for file in PACKAGE.glob(pattern)}
    kernels = 0
    for package in ("hn_env", "hn_agents", "hn_train", "hn_tournaments"):
        for file in Path(import_module(package).__file__).parent.rglob("*.py"):
            nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
            imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
            homes = {name.name: node.module for node in imports for name in node.names}
            for node in nodes:
                decorators = {ast.unparse(each) for each in getattr(node, "decorator_list", ())}
                if not decorators & {"compiled", "inlined"}:
                    continue
                kernels += 1
                used = {
                    each.id
                    for line in node.body
                    for each in ast.walk(line)
                    if isinstance(each, ast.Name)
                }
                for name in used & homes.keys():
                    if homes[name].startswith("hn_"):
                        home = import_module(homes[name])
                        source = Path(getattr(getattr(home, name), "__file__", home.__file__))
                        assert source in shared or source.parent == file.parent, (node.name, name)
    assert kernels > 20
