"""The statements at the top of a cell, and the global names that each deals in."""

import ast
import re
import symtable
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from hn_tournaments.entrants.hand_ins.notebooks.cells import Cell, parse

_TIMED = re.compile(r"^([ \t]*)%time +", re.MULTILINE)
_MAGIC = re.compile(
    r"^([ \t]*)(?:(?:\w+ *= *)?(?:!(?!=)|%[a-z])|(?:pip3?|conda) +install\b|\?|[\w.]+\?+$)"
    r"(?:.*\\\n)*.*",
    re.MULTILINE,
)


@dataclass(frozen=True, eq=False)
class Statement:
    node: ast.stmt
    code: str
    """In one spelling, to be recognised by."""
    text: str
    """As its author wrote it. A magic or a shell command has become `pass`."""
    cell: Cell
    line: int
    """Where it begins, as its author would count."""
    binds: set[str]
    uses: set[str]

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def package(self) -> str | None:
        return self.code.split()[1].partition(".")[0] if self.is_import else None

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)

    @property
    def only_shows(self) -> bool:
        if isinstance(self.node, ast.Expr):
            return not isinstance(self.node.value, ast.Call) or self.code.startswith("print(")
        return isinstance(self.node, ast.Assert)

    @cached_property
    def strings(self) -> set[str]:
        constants = (node.value for node in ast.walk(self.node) if isinstance(node, ast.Constant))
        return {value for value in constants if isinstance(value, str)}

    @cached_property
    def stores_on(self) -> set[str]:
        """The `x` of `x.a = 1`, `x[a] = 1`, and of `X.load()` as a whole statement."""
        targets: list[ast.expr] = [
            node
            for node in ast.walk(self.node)
            if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store)
        ]
        match self.node:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)) as method)) if name[0].isupper():
                targets.append(method)
        names = set()
        for node in targets:
            while isinstance(node, ast.Attribute | ast.Subscript):
                node = node.value
            if isinstance(node, ast.Name):
                names.add(node.id)
        return names


def statements_of(cell: Cell) -> Iterator[Statement]:
    """Raises one of `NOT_PYTHON`, whose line counts from the cell's body."""
    text = textwrap.dedent(cell.body)
    try:
        tree = parse(text)
    except SyntaxError:
        text = _TIMED.sub(r"\1", text)
        text = _MAGIC.sub(lambda found: f"{found[1]}pass" + "\n" * found[0].count("\n"), text)
        tree = parse(text)
    lines, first_line = text.encode().split(b"\n"), cell.body_line
    for whole in tree.body:
        start = min(each.lineno for each in (whole, *getattr(whole, "decorator_list", ())))
        split = isinstance(whole, ast.Import)
        for node in [ast.Import([name]) for name in vars(whole)["names"]] if split else [whole]:
            code = ast.unparse(node)
            with warnings.catch_warnings(action="ignore"):
                symbols = list(_globals(_symbols(code, start)))
            binds = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
            uses = {s.get_name() for s in symbols if s.is_referenced()}
            written = code if split else _as_written(node, lines, start) or code
            yield Statement(node, code, written, cell, first_line + start - 1, binds, uses)


def _symbols(code: str, line: int) -> symtable.SymbolTable:
    try:
        return symtable.symtable(code, "cell", "exec")
    except SyntaxError as error:
        error.lineno = line
        raise


def _as_written(node: ast.stmt, lines: list[bytes], start: int) -> str | None:
    """With its comments and its line breaks, so that an error's line leads back to the cell."""
    own = lines[start - 1 : node.end_lineno]
    own[-1] = own[-1][: node.end_col_offset]
    text = b"\n".join(own)[node.col_offset :].decode()
    with suppress(SyntaxError):
        parse(text)
        return text
    return None


def _globals(table: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    top = table.get_type() == "module"
    yield from (symbol for symbol in table.get_symbols() if top or symbol.is_global())
    for child in table.get_children():
        yield from _globals(child)
