"""Write docs/api.md from the docstrings of every name in an `__all__`."""

from collections.abc import Iterator
from pathlib import Path

import griffe

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "api.md"
SOURCES = [ROOT, ROOT / "agents", ROOT / "train", ROOT / "tournaments"]
PACKAGES = ("hn_env", "hn_agents", "hn_train", "hn_tournaments", "hn_server", "hn_cli")
HEAD = """\
# API reference

These names keep working in every later release. All others are private, and may move.
`python docs/make_api.py` writes this page from the docstrings.
"""


def public_modules() -> list[griffe.Module]:
    """Those with an `__all__`. They are read, not imported."""
    loader = griffe.GriffeLoader(search_paths=SOURCES)

    def walk(module: griffe.Module) -> Iterator[griffe.Module]:
        if module.exports is not None:
            yield module
        for _, inner in sorted(module.members.items()):
            if not inner.is_alias and inner.is_module:
                yield from walk(inner)

    return [module for package in [*map(loader.load, PACKAGES)] for module in walk(package)]


def exported(module: griffe.Module) -> dict[str, griffe.Object]:
    found = {str(name): module.imports.get(str(name)) for name in module.exports}
    members = {
        name: module.modules_collection[path] if path else module[name]
        for name, path in found.items()
    }
    return {name: each.final_target if each.is_alias else each for name, each in members.items()}


def page() -> str:
    lines, homes = [HEAD], {}
    for module in public_modules():
        lines += [f"## {module.path}\n", f"{_text(module)}\n"]
        again = []
        for name, thing in exported(module).items():
            if thing.path in homes:
                again.append(f"`{homes[thing.path]}`")
            else:
                homes[thing.path] = f"{module.path}.{name}"
                lines += _entry(name, thing)
        if again:
            lines.append(f"Also here: {', '.join(again)}.\n")
    return "\n".join(lines)


def _entry(name: str, thing: griffe.Object) -> list[str]:
    lines = [f"### {name}\n"]
    if thing.is_function or (thing.is_class and _is_built_by_users(thing)):
        lines.append(f"`{_signature(thing)}`\n")
    lines.append(f"{_text(thing)}\n")
    if thing.is_class and (members := _members(thing)):
        plain = [f"`{_signature(each)}`" for each in members if not each.docstring]
        lines += [f"- {', '.join(plain)}"] if plain else []
        lines += [
            f"- `{_signature(each)}`: {' '.join(_text(each).split())}"
            for each in members
            if each.docstring
        ]
        lines.append("")
    return lines


def _is_built_by_users(cls: griffe.Class) -> bool:
    """A dataclass's arguments are its fields, which are listed anyway."""
    return "dataclass" not in cls.labels and len(cls.parameters) > 1


def _members(cls: griffe.Class) -> list[griffe.Object]:
    """The fields of a record, and whatever else has a docstring."""
    is_record = "dataclass" in cls.labels or "NamedTuple" in map(str, cls.bases)
    return [
        each
        for name, each in cls.members.items()
        if not name.startswith("_") and (each.docstring or (is_record and each.is_attribute))
    ]


def _signature(thing: griffe.Object) -> str:
    if thing.is_attribute:
        return thing.name
    words, starred = [], False
    for each in thing.parameters:
        kind = each.kind
        if kind is griffe.ParameterKind.keyword_only and not starred:
            words.append("*")
        starred |= kind in (griffe.ParameterKind.keyword_only, griffe.ParameterKind.var_positional)
        if kind is griffe.ParameterKind.var_positional:
            words.append(f"*{each.name}")
        elif kind is griffe.ParameterKind.var_keyword:
            words.append(f"**{each.name}")
        elif each.name not in ("self", "cls"):
            words.append(each.name if each.default is None else f"{each.name}={each.default}")
    returns = f" -> {thing.returns}" if thing.is_function and thing.returns else ""
    return f"{thing.name}({', '.join(words)}){returns}"


def _text(thing: griffe.Object) -> str:
    return thing.docstring.value if thing.docstring else ""


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
