"""A bot is the same bot wherever it is loaded, and whoever else has been."""

import os
import pickle
import random
import runpy
import subprocess
import sys

import numpy as np
import pytest

from classroom import bot_file, needs_linux, written
from hn_agents import load_bot
from hn_agents.loading.blame import describe, is_users_file
from hn_env import Rules, Tables, record_match
from hn_tournaments import duel

SHORT = Rules(3, deals=1)


@pytest.fixture(autouse=True)
def own_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def bid(bot):
    return bot().bid(Tables(SHORT, 0).views()[0])


def python(code, folder):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


ON_PATH = "import os, sys; sys.path.insert(0, os.path.join(os.path.dirname(__file__), '{}'))\n"
RESOURCE = (
    "from importlib.resources import files\nTEXT = (files('data') / '__init__.py').read_text()"
)
# The top of a bot's file, its bid, and the helper that holds its LIMIT.
WAYS = {
    "at the top": ("import utils", "return utils.LIMIT", "utils.py"),
    "as it bids": ("", "from utils import LIMIT\nreturn LIMIT", "utils.py"),
    "relative": ("from . import utils", "return utils.LIMIT", "utils.py"),
    "a package": ("import lib", "return lib.LIMIT", "lib/__init__.py"),
    "no __init__": ("", "import lib.deep.utils\nreturn lib.deep.utils.LIMIT", "lib/deep/utils.py"),
    "by a string": ("import importlib", "return importlib.import_module('by').LIMIT", "by.py"),
    "as a resource": (RESOURCE, "return int(TEXT[-1])", "data/__init__.py"),
    "in sys.modules": (
        "import sys, kept\nKEPT = sys.modules['kept']",
        "return KEPT.LIMIT",
        "kept.py",
    ),
    "a folder below": (ON_PATH.format("src") + "import low", "return low.LIMIT", "src/low.py"),
    "a folder above": (ON_PATH.format("..") + "import high", "return high.LIMIT", "../high.py"),
}


@pytest.mark.parametrize("file", ["bot.py", "lone.py"])
@pytest.mark.parametrize("way", WAYS)
def test_each_bot_gets_its_own_helpers(tmp_path, way, file):
    top, body, helper = WAYS[way]
    bots = []
    for limit in (3, 7):
        path = bot_file(tmp_path / str(limit) / "mine" / file, body, top=top)
        written(path.parent / helper, f"LIMIT = {limit}")
        bots.append(load_bot(path.parent if file == "bot.py" else path))
    assert [bid(bot) for bot in bots * 2] == [3, 7, 3, 7]


def test_the_programs_own_module_of_that_name_stays_its_own(tmp_path):
    written(tmp_path / "program" / "shared_name.py", "LIMIT = 1")
    written(tmp_path / "bot" / "shared_name.py", "LIMIT = 2")
    bot_file(tmp_path / "bot" / "bot.py", "return LIMIT", top="from shared_name import LIMIT")
    sys.path.insert(0, str(tmp_path / "program"))
    import shared_name

    assert bid(load_bot(tmp_path / "bot")) == 2
    assert sys.modules.pop("shared_name") is shared_name


def test_a_bare_folder_among_the_libraries_hides_no_helper(tmp_path):
    written(tmp_path / "site-packages" / "bare" / "other.py", "")
    sys.path.append(str(tmp_path / "site-packages"))
    written(tmp_path / "bare" / "utils.py", "LIMIT = 2")
    bot = bot_file(tmp_path / "mine.py", "return LIMIT", top="from bare.utils import LIMIT")
    assert bid(load_bot(bot)) == 2


def test_an_edited_helper_is_read_again(tmp_path):
    bot = bot_file(tmp_path / "mine.py", "return utils.LIMIT", top="import utils")
    for limit in (3, 4):
        written(tmp_path / "utils.py", f"LIMIT = {limit}")
        assert bid(load_bot(bot)) == limit


def test_isolated_and_in_process_it_has_the_same_helpers_name_and_draws(tmp_path):
    top = """
        import random, zlib, numpy as np, utils
        AT_LOAD = random.randrange(99) + np.random.randint(99) + zlib.crc32(__name__.encode())
    """
    body = "return (AT_LOAD + random.randrange(9) + np.random.randint(9)) % 9 + utils.EXTRA"
    bots = [bot_file(tmp_path / version / "mine.py", body, top=top) for version in ("v2", "v1")]
    for bot, extra in zip(bots, (4, 0), strict=True):
        written(bot.with_name("utils.py"), f"EXTRA = {extra}")
    options = {"rules": Rules(deals=1), "matches": 600, "seed": 1}
    apart, together = (duel(*bots, **options, in_process=here) for here in (False, True))
    assert apart == together
    assert apart.margin_ci[0] > 0
    one, again = (record_match([*bots, "half"], SHORT, 7).to_dict() for _ in range(2))
    assert one == again


def test_what_a_bot_seeds_as_it_loads_is_not_the_callers(tmp_path):
    top = "import random, numpy as np\nrandom.seed(5); np.random.seed(5)"
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    load_bot(bot_file(tmp_path / "mine.py", "return 1", top=top))
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before  # noqa: NPY002


def test_numbas_cache_serves_whoever_loads_the_file_next(tmp_path):
    top = """
        import numba
        @numba.njit(cache=True)
        def third(purse): return purse // 3
        def cached(): return third(9) and len(third.stats.cache_hits)
    """
    load_bot(bot_file(tmp_path / "first.py", "return 1"))
    assert bid(load_bot(bot_file(tmp_path / "jit.py", "return cached()", top=top))) == 0
    # Alone in another process, and then as its author's plain module.
    code = "import hn_agents; print(hn_agents.load_bot('jit.py')().bid(None))"
    assert python(f"{code}; import jit; print(jit.cached())", tmp_path) == ["1", "1"]


def test_a_spawned_process_finds_the_bots_helpers(tmp_path):
    written(tmp_path / "src" / "sums.py", "def third(purse): return purse // 3")
    body = "with multiprocessing.get_context('spawn').Pool(1) as pool:\n"
    body += "    return pool.apply_async(sums.third, [21]).get(120)"
    bot_file(tmp_path / "bot.py", body, top=ON_PATH.format("src") + "import multiprocessing, sums")
    assert python("import hn_agents; print(hn_agents.load_bot('.')().bid(None))", tmp_path) == ["7"]


@needs_linux
def test_a_pool_can_be_given_the_bots_function_as_it_loads(tmp_path):
    top = """
        import multiprocessing
        def third(purse): return purse // 3
        with multiprocessing.get_context("fork").Pool(1) as pool:
            LIMIT = pool.apply_async(third, [21]).get(60)
    """
    row = duel(bot_file(tmp_path / "mine.py", "return LIMIT", top=top), "pass", matches=1)
    assert (row.reason, row.faults) == (None, 0)


@pytest.mark.parametrize("module", ["__main__", "bot", "tables", "hn_entrant_2"])
def test_a_pickle_of_its_own_class_loads_whatever_module_it_was_made_in(tmp_path, module):
    bots = []
    for limit in (3, 7):
        top = f"""
            import pickle
            from tables import Table
            TABLE = pickle.loads(b"c{module}\\nTable\\n(tR.")
        """
        written(tmp_path / str(limit) / "tables.py", f"class Table: limit = {limit}")
        bot_file(tmp_path / str(limit) / "bot.py", "return TABLE.limit", top=top)
        bots.append(load_bot(tmp_path / str(limit)))
    assert [bid(bot) for bot in bots] == [3, 7]


def test_a_loaded_bot_can_be_pickled(tmp_path):
    bot = load_bot(bot_file(tmp_path / "my bot (1).py", "return 5"))
    assert pickle.loads(pickle.dumps(bot)) is bot


def test_a_pickle_from_a_script_that_was_left_out_gets_a_hint(tmp_path):
    written(tmp_path / "mine.py", "import pickle\npickle.loads(b'c__main__\\nGone\\n.')")
    with pytest.raises(AttributeError) as raised:
        runpy.run_path(tmp_path / "mine.py")
    assert "(mine.py, line 4). The pickle was made by a script" in describe(raised.value)


def test_libraries_are_not_the_users_code_wherever_they_are_installed():
    debian, elsewhere = "/usr/lib/python3/dist-packages/a.py", r"C:\env\Lib\site-packages\a.py"
    assert not any(
        map(is_users_file, [debian, elsewhere, os.__file__, sys.modules[duel.__module__].__file__])
    )
    assert all(map(is_users_file, ["/home/north/bot.py", "/home/north/hn_env/notes/bot.py"]))
