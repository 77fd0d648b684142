"""What an entrant's source shows without being run."""

import ast
from contextlib import suppress
from functools import cache
from pathlib import Path


def may_define_a_class(text: str, path: Path) -> bool:
    return any(
        isinstance(node, ast.ClassDef) or (isinstance(node, ast.Name) and node.id == "type")
        for node in ast.walk(ast.parse(text, str(path)))
    )


def modules_in(folder: Path) -> set[str]:
    packages = {file.parent.name for file in folder.glob("*/*.py")}
    return packages | {file.stem for file in folder.glob("*.py")}


@cache
def late_imports(folder: Path) -> set[str]:
    """The top-level modules that a folder's files import inside a function."""
    names: list[str] = []
    for file in folder.glob("*.py"):
        # A file that can't be parsed is reported if it is ever imported.
        with suppress(SyntaxError, ValueError, OSError):
            nodes = ast.walk(ast.parse(file.read_bytes()))
            for function in (node for node in nodes if isinstance(node, ast.FunctionDef)):
                for node in ast.walk(function):
                    if isinstance(node, ast.Import):
                        names += [alias.name for alias in node.names]
                    elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                        names.append(node.module)
    return {name.partition(".")[0] for name in names}
