"""Which statements a notebook's bot needs, where its author has not marked them."""

import ast
import re
import sys
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from hn_tournaments.entrants.hand_ins.notebooks.statements import Statement

# What a statement uses to try a bot, train one, or show something.
_SHOWS = {"IPython", "ipywidgets", "matplotlib", "seaborn"}
_TRIALS = {"hn_tournaments", "hn_train", "google", *_SHOWS}
_INTERACTIVE = {"display", "get_ipython", "input"}
_SETUP = re.compile(r"sys\.path\.|os\.environ|[\w.]+\.(\w*seed|set_\w+)\(")
_TRAINS = re.compile(r"\.(learn|backward|fit)\(")
_SAVES = re.compile(r"\b(save\w*|dump)\(")
_LOADS = re.compile(r"load|set_parameters")
# Each costs a pass over the notebook.
_MAX_SAVES = 10


class Guess:
    """`files` are the names of what was handed in, and `imported` what its modules import."""

    def __init__(
        self,
        statements: Sequence[Statement],
        bots: Collection[str],
        files: Collection[str],
        imported: Collection[str],
    ) -> None:
        self._bots, self._imported = set(bots), imported
        self._all = _without_drafts(statements, self._bots)
        self._definitions = {vars(e.node)["name"]: e for e in self._all if e.is_definition}
        training = (each for each in self._all if _TRAINS.search(each.code))
        self._trainers = {each for each in training if not each.binds & self._bots}
        self._saved = self._already_saved(files)
        self._trials = self._find_trials()
        self._real = [e for e in self._all if e not in self._trials and not e.only_shows]
        # Merely to use a module, a function or a number can't change it.
        self._changeable = {
            name
            for each in self._real
            if not (each.is_import or each.is_definition)
            and not isinstance(getattr(each.node, "value", None), ast.Constant | ast.Tuple)
            for name in each.binds
        }

    @cached_property
    def kept(self) -> list[Statement]:
        """Those that make or may change what the bots use."""
        affecting: dict[str, list[Statement]] = {}
        for each in self._real:
            for name in self._changes(each):
                affecting.setdefault(name, []).append(each)
        kept: set[Statement] = set()

        def keep(waiting: list[Statement]) -> None:
            while waiting:
                if (each := waiting.pop()) not in kept:
                    kept.add(each)
                    for name in each.uses | each.binds:
                        waiting += affecting.pop(name, ())

        keep([each for name in self._bots for each in affecting.get(name, ())])
        keep([e for e in self._real if e.package == "__future__" or e.code.endswith(" *")])
        # A seed or a setting matters only for a library that the bot may use.
        used = {"numpy", *sys.stdlib_module_names, *self._imported, *(e.package for e in kept)}
        if "stable_baselines3" in used:
            used.add("torch")
        unused = _bound(each for each in self._real if each.is_import and each.package not in used)
        setups = [each for each in self._real if _SETUP.match(each.code)]
        keep([each for each in setups if each.code.partition(".")[0] not in unused])
        return [each for each in self._all if each in kept]

    def missed(self) -> list[tuple[Statement, set[str]]]:
        """The trials that would have set or changed something that the bot uses, and what."""
        made = _bound(each for each in self.kept if each.is_import or each.is_definition)
        used = {name for each in self.kept if each.is_definition for name in each.uses} - made
        showing = _bound(each for each in self._all if each.package in _SHOWS)
        kept, skipped, missed = set(self.kept), self._trials - self._saved, []
        for each in reversed(self._all):
            if each in kept and not each.is_definition:
                # What the bot uses may be worked out from what an earlier trial left.
                used |= each.uses - made
            elif each in skipped and not (each.is_import or each.only_shows):
                shows = isinstance(each.node, ast.Expr) and each.code.split(".")[0] in showing
                if not shows and (names := used & self._changes(each, played=True)):
                    missed.append((each, names))
        return missed[::-1]

    def training(self) -> list[Statement]:
        """Those kept that train each time that the bot is loaded."""
        return [each for each in self.kept if self._trains(each)]

    def _reached(self, statement: Statement, avoided: Collection[str] = ()) -> set[Statement]:
        """The definitions that it may call."""
        reached, waiting = set(), list(statement.uses)
        while waiting:
            if (each := self._definitions.get(name := waiting.pop())) and each not in reached:
                reached.add(each)
                waiting += () if name in avoided else each.uses
        return reached

    def _changes(self, statement: Statement, played: bool = False) -> set[str]:
        """What it may change. If `played`, a bot that it calls changes only what it stores on."""
        names = set(statement.binds)
        if statement.is_definition:
            return names
        names |= statement.uses & self._changeable | statement.stores_on
        for each in self._reached(statement, self._bots if played else ()):
            name = vars(each.node)["name"]
            plays = played and name in self._bots
            names |= (each.stores_on if plays else each.uses) & self._changeable
            names |= each.binds - {name}
        return names

    def _trains(self, statement: Statement) -> bool:
        called = (statement, *self._reached(statement, self._bots))
        return not statement.is_definition and not self._trainers.isdisjoint(called)

    def _already_saved(self, files: Collection[str]) -> set[Statement]:
        """What trains and saves a file that was handed in, which a later statement loads."""
        names = {*files, *(name.removesuffix(".zip") for name in files)}
        paths: dict[str, set[str]] = {}
        naming: dict[Statement, set[str]] = {}
        for each in self._all:
            own = {re.split(r"[/\\]", text)[-1] for text in each.strings} & names
            own = {name.removesuffix(".zip") for name in own}
            naming[each] = own.union(*(paths.get(name, ()) for name in each.uses))
            if isinstance(each.node, ast.Assign) and not _LOADS.search(each.code):
                paths |= dict.fromkeys(each.binds, naming[each])
        saved: set[Statement] = set()
        saves = [each for each in self._all if naming[each] and _SAVES.search(each.code)]
        saves = [each for each in saves if not each.is_definition]
        for save in saves[-_MAX_SAVES:]:
            later = self._all[self._all.index(save) + 1 :]
            loads = (e for e in later if naming[e] & naming[save] and _LOADS.search(e.code))
            if load := next(loads, None):
                saved |= self._leading_to(save, load)
        return saved

    def _leading_to(self, save: Statement, load: Statement) -> set[Statement]:
        before = self._all[: self._all.index(load)]
        made = _bound(each for each in before if not (each.is_import or each.is_definition))
        needless = {save}
        for each in before[: before.index(save)]:
            touched = each.binds.union(each.uses, *(e.uses for e in self._reached(each)))
            if self._trains(each) and touched & made & save.uses and not each.binds & load.uses:
                needless.add(each)
        # So is the making of a model that the load replaces, if nothing else was made from it.
        for name in load.binds & save.uses - load.uses:
            dealing = [each for each in before if name in each.uses | each.binds]
            if all(each.binds <= {name} or each.is_definition for each in set(dealing) - needless):
                needless.update(each for each in dealing if not each.is_definition)
        return needless

    def _find_trials(self) -> set[Statement]:
        """Those that play a bot or show something, or use what such a one has made."""
        trials, tainted, bots = set(), set(_INTERACTIVE), self._bots
        for each in self._all:
            if each.is_import:
                trial = each.package in _TRIALS
            elif each.is_definition:
                # It runs nothing itself, but calling it may be a trial.
                tainted -= each.binds
                if each.uses & (tainted | bots) and not each.binds & bots:
                    tainted |= each.binds
                continue
            else:
                trial = bool(each.uses & tainted or each.uses & bots - each.stores_on)
            if trial := trial or each in self._saved:
                trials.add(each)
            tainted = tainted | each.binds - bots if trial else tainted - each.binds
        return trials


def _bound(statements: Iterable[Statement]) -> set[str]:
    return {name for each in statements for name in each.binds}


def _without_drafts(statements: Sequence[Statement], bots: set[str]) -> list[Statement]:
    """A bot's class that a later one replaces is left out, unless something was built on it."""
    kept, replaced = [], set[str]()
    for each in reversed(statements):
        if isinstance(each.node, ast.ClassDef):
            if each.node.name in replaced:
                continue
            replaced |= {each.node.name} & bots
            replaced -= {ast.unparse(base) for base in each.node.bases}
        kept.append(each)
    return kept[::-1]
