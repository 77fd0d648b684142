"""Whether an entry uses a built-in that the league forbids, as far as its files show.

Nothing here runs any of it. Its check then looks at what it has really loaded.
"""

import ast
import mmap
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import hn_agents
from hn_agents import ALL_BUILT_INS
from hn_agents.file_names import FOLDER_ENTRY, PROGRAM_FILE
from hn_agents.loading.reading import with_neighbours
from hn_agents.loading.sources import BUILT_IN_PREFIX, own_files
from hn_agents.programs.manifest import is_program
from hn_agents.trained.kinship import descends_from, is_like_first_layer
from hn_agents.trained.onnx_graph import matrices_in
from hn_agents.trained.policy import MAX_POLICY_BYTES, Policy, load_policy
from hn_agents.trained.shipped import ShippedBot, shipped_policy
from hn_env import InputError
from hn_tournaments.checking import Finding, not_allowed

# So many weights in a row are the same in no two networks by chance.
_SAMPLE = 16
_AS_A_SCRIPT = "__name__ == '__main__'"


def forbidden_use(copy: Path, forbidden: Collection[str]) -> Finding | None:
    """What its check finds, if this file or folder imports one or holds its weights."""
    for name in forbidden:
        for how in (*_imports(copy, name), *_weights(copy, name)):
            return not_allowed(name, how)
    return None


def _shown(file: Path, copy: Path) -> str:
    return file.relative_to(copy if copy.is_dir() else copy.parent).as_posix()


def _imports(copy: Path, name: str) -> Iterator[str]:
    """Only in the code that plays, since a test or a training script may use it as a rival."""
    program = is_program(copy)
    for first in _first_files(copy, program):
        for file, code in with_neighbours(first, first.read_bytes()).items():
            # Code that won't parse is for the check to explain.
            with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
                module = ast.parse(code)
                nodes = ast.walk(module) if program and file == first else _run_on_import(module)
                if lines := _lines_that_use(list(nodes), name):
                    yield f"{_shown(file, copy)} uses it in line {min(lines)}"


def _first_files(copy: Path, program: bool) -> list[Path]:
    """The Python that is run first. Of a program, that is any which its manifest names."""
    if program:
        words = re.findall(r"[\w-]+", (copy / PROGRAM_FILE).read_text("utf-8", errors="replace"))
        return [file for file in copy.rglob("*.py") if file.stem in words and file.is_file()]
    first = copy / FOLDER_ENTRY if copy.is_dir() else copy
    return [first] if first.suffix.lower() == ".py" and first.is_file() else []


def _run_on_import(module: ast.Module) -> Iterator[ast.AST]:
    for statement in module.body:
        if isinstance(statement, ast.If) and ast.unparse(statement.test) == _AS_A_SCRIPT:
            yield from (node for each in statement.orelse for node in ast.walk(each))
        else:
            yield from ast.walk(statement)


def _lines_that_use(nodes: list[ast.AST], name: str) -> list[int]:
    """An import, an attribute of our package, or its name given to one of our functions."""
    cls = ALL_BUILT_INS[name].__name__
    ours, lines, everything = set(), [], False
    for node in nodes:
        if isinstance(node, ast.Import):
            ours |= {a.asname or "hn_agents" for a in node.names if a.name.startswith("hn_agents")}
        elif isinstance(node, ast.ImportFrom) and (node.module or "").startswith("hn_agents"):
            ours |= {each.asname or each.name for each in node.names}
            everything |= any(each.name == "*" for each in node.names)
            lines += [each.lineno for each in node.names if each.name == cls]
    if everything:
        ours.update(hn_agents.__all__)
    texts = (name, BUILT_IN_PREFIX + name, f"hn_agents:{cls}")
    for node in nodes:
        match node:
            case ast.Name(id=word) if word == cls and everything:
                lines.append(node.lineno)
            case ast.Attribute(value=owner, attr=word) if word == cls and _root(owner) in ours:
                lines.append(node.lineno)
            case (
                ast.Call(func=owner, args=[ast.Constant(value=text), *_])
                | ast.Subscript(value=owner, slice=ast.Constant(value=text))
            ) if text in texts and _root(owner) in ours:
                lines.append(node.lineno)
    return lines


def _root(node: ast.AST) -> str | None:
    while isinstance(node, ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def _weights(copy: Path, name: str) -> Iterator[str]:
    cls = ALL_BUILT_INS[name]
    if not issubclass(cls, ShippedBot):
        return
    theirs = shipped_policy(cls._weights)
    for file in own_files(copy):
        if _holds_weights_of(file, theirs):
            yield f"{_shown(file, copy)} holds its weights"
        elif _was_trained_from(file, cls):
            yield f"{_shown(file, copy)} was trained from it"


def _was_trained_from(file: Path, built_in: type[ShippedBot]) -> bool:
    # A file that can't be read is for the check to explain.
    with suppress(InputError):
        if file.suffix == ".safetensors":
            return descends_from(load_policy(file).policy, built_in)
        if file.suffix == ".onnx" and file.stat().st_size <= MAX_POLICY_BYTES:
            # An export may keep a layer either way round, and in any order.
            layers = (way for each in matrices_in(file.read_bytes()) for way in (each, each.T))
            return any(is_like_first_layer(each, built_in) for each in layers)
    return False


def _holds_weights_of(file: Path, policy: Policy) -> bool:
    """As they lie in any file that isn't compressed, by rows or by columns."""
    weight = policy.layers[-2][0]
    samples = [weight[0, :_SAMPLE], weight[:_SAMPLE, 0]]
    if file.stat().st_size < weight.nbytes:
        return False
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return any(data.find(s.astype(kind).tobytes()) >= 0 for s in samples for kind in "fd")
