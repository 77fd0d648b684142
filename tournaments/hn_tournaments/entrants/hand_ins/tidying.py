"""One person's files, under the names that they meant, with their archives opened."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath

from hn_agents.file_names import FOLDER_ENTRY, PROGRAM_FILE
from hn_agents.programs.manifest import NAMES_A_COMMAND
from hn_tournaments.entrants.hand_ins.archives import ARCHIVE, Archives
from hn_tournaments.entrants.hand_ins.contents import (
    CODE,
    MAX_CODE_BYTES,
    MAX_DEPTH,
    OTHER_CODE,
    Allowance,
    Files,
    Item,
    RefusalError,
    files_in,
)

# As editors and browsers save them: MY_BOT.PY, my_bot.py.txt, bot.ipynb.json.
_SUFFIX = re.compile(
    r"\.(py|ipynb|safetensors|onnx|toml)w?(-\d+| ?\(\d+\))?(\.(txt|json|py))?$", re.IGNORECASE
)
_COPY = re.compile(r" ?\(\d+\)$")
_SENT_AGAIN = re.compile(r"( ?\(\d+\))?(-\d{1,3})?$")


def proper_name(name: str) -> str:
    return _SUFFIX.sub(lambda found: f"{found[2] or ''}.{found[1].lower()}", name)


def with_proper_names(files: Files) -> Files:
    proper = {path: path.with_name(proper_name(path.name)) for path in files}
    return {path if proper[path] in files else proper[path]: files[path] for path in files}


def _quoted(files: Files) -> set[str]:
    code = [file for path, file in files.items() if path.suffix in (".py", ".ipynb")]
    return {name for file in code if file.size <= MAX_CODE_BYTES for name in file.outline.quoted}


def unnamed_archives(files: Files) -> list[PurePosixPath]:
    """Those that no code names as its data."""
    quoted = {name.removesuffix(".zip") for name in _quoted(files)}
    return [path for path in files if ARCHIVE.search(path.name) and path.stem not in quoted]


def without_copy_marks(files: Files, notes: list[str], sent: Sequence[str] = ()) -> Files:
    """Undo a browser's `helpers (1).py`, and Canvas's `helpers-1.py` in those `sent`, in order."""
    quoted = _quoted(files)
    order = {PurePosixPath(proper_name(name)): number for number, name in enumerate(sent)}
    copies: dict[PurePosixPath, list[PurePosixPath]] = {}
    for path in sorted(files, key=lambda path: order.get(path, -1)):
        stem = (_SENT_AGAIN if path in order else _COPY).sub("", path.stem)
        plain = path.with_name(stem + path.suffix) if stem and path.name not in quoted else path
        copies.setdefault(plain, []).append(path)
    kept: Files = {}
    for plain, paths in copies.items():
        # Only Canvas says which came last. And layer-1.npy and layer-2.npy may be two files.
        code = plain.suffix in (*CODE, *OTHER_CODE) or plain.name == PROGRAM_FILE
        wanted = code or plain.name in quoted or ARCHIVE.search(plain.name)
        if len(paths) == 1 or (paths[-1] in order and wanted):
            kept[plain] = files[paths[-1]]
            notes += [f"{plain} was sent more than once, and the latest counts."] * (len(paths) > 1)
        else:
            kept |= {path: files[path] for path in paths}
    return dict(sorted(kept.items()))


def unwrapped(files: Files) -> Files:
    """Without the folders that hold all the rest. A package keeps its own, to be imported by."""
    while len({path.parts[0] for path in files}) == 1 and all(
        path.parent.name and path.parts[1] != "__init__.py" for path in files
    ):
        files = {PurePosixPath(*path.parts[1:]): file for path, file in files.items()}
    return files


def is_sb3_model(names: Collection[str]) -> bool:
    return "policy.pth" in names and "data" in names


def with_archives_opened(
    files: Files, archives: Archives, allowance: Allowance, depth: int = 1
) -> Files:
    """An archive that holds no code is a bot's data, and stays as it is."""
    opened = dict(files)
    for path in (path for path in files if ARCHIVE.search(path.name)):
        if depth > MAX_DEPTH:
            raise RefusalError(f"Its archives may be {MAX_DEPTH} deep at most. Zip the files once.")
        root = archives.open(Item(path.name, Path(path.name), file=files[path]), allowance)
        inside = with_proper_names(files_in(root.children, allowance))
        if not (has_python_bot(inside) or programs_in(inside)):
            inside = with_archives_opened(inside, archives, allowance, depth + 1)
        if is_sb3_model(root.inside) or (len(files) > 1 and not _has_code(inside)):
            continue
        del opened[path]
        inside = unwrapped(inside)
        taken = {each.relative_to(path.parent).parts[0] for each in under(opened, path.parent)}
        apart = any(each.parts[0] in taken for each in inside)
        folder = path.with_name(re.sub(r"\W", "_", path.name)) if apart else path.parent
        opened |= {folder / each: file for each, file in inside.items()}
    return dict(sorted(opened.items()))


def _has_code(files: Files) -> bool:
    return any(path.suffix in CODE or path.name == PROGRAM_FILE for path in files)


def programs_in(files: Files) -> list[PurePosixPath]:
    """The uppermost `bot.toml`. With no command, one beside a Python bot is only its data."""
    found = [path for path in files if path.name == PROGRAM_FILE]
    if found and any(path.suffix in CODE for path in files):
        starts = {path: next(files[path].chunks(), b"") for path in found}
        found = [path for path in found if NAMES_A_COMMAND.search(starts[path])]
    top = min((len(path.parts) for path in found), default=0)
    if any(path.name == FOLDER_ENTRY and len(path.parts) < top for path in files):
        return []
    return [path for path in found if len(path.parts) == top]


def has_python_bot(files: Files) -> bool:
    return any(path.suffix == ".py" and file.outline.bots() for path, file in files.items())


def under(files: Files, folder: PurePosixPath) -> Files:
    return {path: file for path, file in files.items() if path.is_relative_to(folder)}
