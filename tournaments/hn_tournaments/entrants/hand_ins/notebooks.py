"""From a notebook to the code that its bot needs, without its magics and its trials."""

import ast
import re
import symtable
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePosixPath

from hn_agents.loading.reading import Outline
from hn_tournaments.entrants.hand_ins.contents import File, RefusalError

MAX_NOTEBOOK_BYTES = 64 * 2**20
MAX_CELLS_BYTES = 2**20
# Finding which of them a bot needs can take their number squared.
MAX_STATEMENTS = 3_000

# What a statement uses to try a bot, train one, or show something.
_TRIALS = {"hn_tournaments", "hn_train", "google", "IPython", "ipywidgets", "matplotlib", "seaborn"}
_INTERACTIVE = {"display", "get_ipython", "input"}
_SETUP = re.compile(r"sys\.path\.|os\.environ|[\w.]+\.(\w*seed|set_\w+)\(")
_OPENING_COMMENTS = re.compile(r"(\s*#.*\n)*\s*")
_WRITEFILE = re.compile(r"%%(?:writefile|file) +(-a +)?(\S+)")
_PYTHON_CELL = re.compile(r"%%(time|capture|prun)\b")
_TIMED = re.compile(r"^([ \t]*)%time +", re.MULTILINE)
_MAGIC = re.compile(
    r"^([ \t]*)(?:(?:\w+ *= *)?(?:!(?!=)|%[a-z])|(?:pip3?|conda) +install\b|\?|[\w.]+\?+$)"
    r"(?:.*\\\n)*.*",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Converted:
    code: str | None
    """None if no cell defines a bot."""
    written: dict[str, str]
    """The files that its `%%writefile` cells make."""
    notes: list[str]


def convert(name: str, file: File) -> Converted:
    cells = _cells(name, file)
    if sum(map(len, cells)) > MAX_CELLS_BYTES:
        raise RefusalError(
            f"{name} has over {MAX_CELLS_BYTES >> 20} MB of code. Move data to files."
        )
    written: dict[str, str] = {}
    statements: list[_Statement] = []
    broken: dict[int, tuple[list[str], str]] = {}
    for number, cell in enumerate(cells, 1):
        first, _, rest = _OPENING_COMMENTS.sub("", cell, count=1).partition("\n")
        if writes := _WRITEFILE.match(first):
            target = PurePosixPath(writes[2].strip("\"'")).name
            written[target] = written.get(target, "") * bool(writes[1]) + rest + "\n"
        elif _PYTHON_CELL.match(first) or not first.startswith("%%"):
            try:
                with warnings.catch_warnings(action="ignore"):
                    found = _statements(rest if first.startswith("%%") else cell, number)
                    statements += list(islice(found, MAX_STATEMENTS + 1))
            except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
                why = f"line {error.lineno}: {error.msg}" if isinstance(error, SyntaxError) else ""
                broken[number] = Outline.of(cell.encode(errors="replace")).bots(), why
        if len(statements) > MAX_STATEMENTS:
            raise RefusalError(f"{name} has over {MAX_STATEMENTS:,} statements outside functions.")
    bots = Outline.of("\n".join(each.code for each in statements).encode()).bots()
    for number, (lost, why) in broken.items():
        later = {name for each in statements if each.cell > number for name in each.binds}
        if set(lost) - later:
            raise RefusalError(f"Code cell {number} of {name} is not valid Python ({why}).")
    if not bots:
        return Converted(None, written, [])
    kept, missed = _needed(_without_drafts(statements, bots), set(bots))
    notes = [
        f"Code cell {number} of {name} is not valid Python, and was skipped." for number in broken
    ]
    notes += [
        f"A trial in code cell {each.cell} of {name} sets {', '.join(sorted(names))}, which "
        "the bot uses. Trials are not run, so write the value in."
        for each, names in missed
    ]
    kept.sort(key=lambda each: not each.code.startswith("from __future__"))
    return Converted("".join(f"{each.code}\n" for each in kept), written, notes)


def _cells(name: str, file: File) -> list[str]:
    if file.size > MAX_NOTEBOOK_BYTES:
        raise RefusalError(f"{name} is over {MAX_NOTEBOOK_BYTES >> 20} MB. Clear its outputs.")
    data = file.read()
    if name.endswith(".py"):
        return [data.decode("utf-8-sig", errors="replace")]
    import nbformat

    try:
        # Not `nbformat.reads`, which logs a complaint for each key that Colab adds.
        notebook = nbformat.reader.reads(data.decode("utf-8-sig"))  # type: ignore[no-untyped-call]
        if notebook.nbformat < 4:
            notebook = nbformat.convert(notebook, 4)  # type: ignore[no-untyped-call]
        return ["".join(cell.source) for cell in notebook.cells if cell.cell_type == "code"]
    except Exception:
        # It raises whatever a wrong shape leads to.
        raise RefusalError(
            f"{name} can't be read as a notebook. Save it again as .ipynb."
        ) from None


@dataclass(frozen=True, eq=False)
class _Statement:
    """One at the top of a cell, and the global names that it deals in."""

    node: ast.stmt
    code: str
    cell: int
    binds: set[str]
    uses: set[str]

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)

    @property
    def only_shows(self) -> bool:
        if isinstance(self.node, ast.Expr):
            return not isinstance(self.node.value, ast.Call) or self.code.startswith("print(")
        return isinstance(self.node, ast.Assert)


def _statements(cell: str, number: int) -> Iterator[_Statement]:
    cell = textwrap.dedent(cell)
    try:
        tree = ast.parse(cell)
    except SyntaxError:
        tree = ast.parse(_MAGIC.sub(r"\1pass", _TIMED.sub(r"\1", cell)))
    for whole in tree.body:
        split = isinstance(whole, ast.Import)
        for node in [ast.Import([name]) for name in vars(whole)["names"]] if split else [whole]:
            code = ast.unparse(node)
            table = symtable.symtable(code, "cell", "exec")
            symbols = list(_globals(table))
            binds = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
            uses = {s.get_name() for s in symbols if s.is_referenced()}
            yield _Statement(node, code, number, binds, uses)


def _globals(table: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    top = table.get_type() == "module"
    yield from (symbol for symbol in table.get_symbols() if top or symbol.is_global())
    for child in table.get_children():
        yield from _globals(child)


def _without_drafts(statements: Sequence[_Statement], bots: list[str]) -> list[_Statement]:
    """A bot's class that a later one replaces is left out, unless something was built on it."""
    kept, replaced = [], set[str]()
    for each in reversed(statements):
        if isinstance(each.node, ast.ClassDef):
            if each.node.name in replaced:
                continue
            replaced |= {each.node.name}.intersection(bots)
            replaced -= {ast.unparse(base) for base in each.node.bases}
        kept.append(each)
    return kept[::-1]


def _needed(
    statements: list[_Statement], bots: set[str]
) -> tuple[list[_Statement], list[tuple[_Statement, set[str]]]]:
    """The statements that make or may change what the bots use, and the trials that would have."""
    trials = _trials(statements, bots)
    real = [each for each in statements if each not in trials and not each.only_shows]
    definitions = {vars(each.node)["name"]: each for each in real if each.is_definition}
    # Merely to use a module, a function or a number can't change it.
    changeable = {
        name
        for each in real
        if not (each.is_import or each.is_definition)
        and not isinstance(getattr(each.node, "value", None), ast.Constant | ast.Tuple)
        for name in each.binds
    }
    # What calling each definition may change, apart from the other definitions that it calls.
    changes = {
        each: each.uses & changeable | each.binds - {name} for name, each in definitions.items()
    }
    affecting: dict[str, list[_Statement]] = {}
    for each in real:
        names = set(each.binds)
        if not each.is_definition:
            names |= each.uses & changeable | _stored_on(each)
            names.update(*(changes[called] for called in _reached(each.uses, definitions)))
        for name in names:
            affecting.setdefault(name, []).append(each)
    waiting = [each for name in bots for each in affecting.get(name, ())]
    waiting += [
        each
        for each in real
        if _SETUP.match(each.code)
        or each.code.startswith("from __future__")
        or each.code[-2:] == " *"
    ]
    kept: set[_Statement] = set()
    while waiting:
        if (each := waiting.pop()) not in kept:
            kept.add(each)
            for name in each.uses | each.binds:
                waiting += affecting.pop(name, ())
    used = {name for each in kept if each.is_definition for name in each.uses} - bots
    missed = [
        (each, names)
        for each in statements
        if each in trials
        and not each.is_import
        and (names := used & (each.binds | _stored_on(each)))
    ]
    return [each for each in statements if each in kept], missed


def _trials(statements: list[_Statement], bots: set[str]) -> set[_Statement]:
    """Those that play a bot or show something, or use what such a one has made."""
    trials, tainted = set(), set(_INTERACTIVE)
    for each in statements:
        if each.is_import:
            trial = each.code.split()[1].partition(".")[0] in _TRIALS
        elif each.is_definition:
            # It runs nothing itself, but calling it may be a trial.
            tainted -= each.binds
            if each.uses & (tainted | bots) and not each.binds & bots:
                tainted |= each.binds
            continue
        else:
            trial = bool(each.uses & tainted or each.uses & bots - _stored_on(each))
        if trial:
            trials.add(each)
        tainted = tainted | each.binds - bots if trial else tainted - each.binds
    return trials


def _reached(names: set[str], definitions: dict[str, _Statement]) -> set[_Statement]:
    reached, waiting = set(), list(names)
    while waiting:
        if (each := definitions.get(waiting.pop())) and each not in reached:
            reached.add(each)
            waiting += each.uses
    return reached


def _stored_on(statement: _Statement) -> set[str]:
    """The `x` of `x.a = 1`, `x[a] = 1`, and of `x.load()` as a whole statement."""
    targets: list[ast.expr] = [
        node
        for node in ast.walk(statement.node)
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store)
    ]
    match statement.node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)) as method)) if name[0].isupper():
            targets.append(method)
    names = set()
    for node in targets:
        while isinstance(node, ast.Attribute | ast.Subscript):
            node = node.value
        if isinstance(node, ast.Name):
            names.add(node.id)
    return names
