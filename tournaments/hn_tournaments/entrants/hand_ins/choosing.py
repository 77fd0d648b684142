"""Which of one person's files is the bot, and which others go with it."""

import re
from collections.abc import Iterable
from keyword import iskeyword
from pathlib import PurePosixPath

from hn_agents.file_names import FOLDER_ENTRY, POLICY_FILE, PROGRAM_FILE
from hn_agents.loading.reading import python_text
from hn_agents.loading.sources import POLICY_READERS
from hn_env import InputError
from hn_tournaments.entrants.hand_ins.archives import ARCHIVE
from hn_tournaments.entrants.hand_ins.contents import OTHER_CODE, File, Files, RefusalError
from hn_tournaments.entrants.hand_ins.notebooks import convert
from hn_tournaments.entrants.hand_ins.notebooks.cells import may_hold_a_bot, was_a_notebook
from hn_tournaments.entrants.hand_ins.tidying import has_python_bot, programs_in, under

MAX_NOTEBOOKS = 20
# Such a script may define a bot to spar with.
SCRIPT = re.compile(
    r"(conf)?tests?(_.*)?|.*_test|(train|eval|evaluate|run|play|tune)(_(?!bot$).*)?"
)
DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".ppt", ".pptx", ".html", ".md")
UNREAD_ARCHIVES = (".rar", ".7z")
_PLAIN_TEXT = ("", ".txt", ".text", ".python")


class NoBotError(RefusalError):
    """Nothing in a hand-in looks like a bot."""


def program_folder(files: Files) -> Files | None:
    """All that lies with a `bot.toml`, as it is, since we can't tell what a program uses."""
    found = programs_in(files)
    if len(found) > 1:
        raise RefusalError(f"It holds {len(found)} bots, in {_listed(found)}. Hand in only one.")
    if not found:
        return None
    top = found[0].parent
    return {path.relative_to(top): file for path, file in under(files, top).items()}


def with_notebooks_converted(files: Files, notes: list[str]) -> Files:
    """A notebook or a text file counts only where no .py file has a bot."""
    exported = [
        path
        for path, file in files.items()
        if path.suffix == ".py" and was_a_notebook(file) and may_hold_a_bot(file)
    ]
    if has_python_bot(files):
        exported = [path for path in exported if files[path].outline.bots()]
    notebooks = [path for path in files if path.suffix == ".ipynb"]
    converted = {path: file for path, file in files.items() if path.suffix != ".ipynb"}
    if has_python_bot(files) and notebooks:
        notes.append(f"A .py file has a bot, so {_listed(notebooks)} went unread.")
        notebooks = []
    if notebooks:
        exported = []
    if len(exported) + len(notebooks) > MAX_NOTEBOOKS:
        raise RefusalError(f"It has too many notebooks: it may have {MAX_NOTEBOOKS}.")
    for path in (*exported, *notebooks):
        notebook = convert(path, files)
        notes += notebook.notes
        if notebook.written and not notebook.code:
            converted.pop(path, None)
        for name, text in notebook.written.items():
            converted.setdefault(path.parent / name, File.holding(text))
        if notebook.code:
            script = path.with_suffix(".py")
            taken = script in converted and script != path
            converted[path.with_name(f"{path.stem}_cells.py") if taken else script] = File.holding(
                notebook.code
            )
    if not has_python_bot(converted):
        for path, file in files.items():
            if path.suffix.lower() in _PLAIN_TEXT and file.size < 2**20 and file.outline.bots():
                converted.setdefault(path.with_suffix(".py"), converted.pop(path))
    return converted


def choose_bot(
    files: Files, notes: list[str], handed: Iterable[PurePosixPath], member: str | None
) -> PurePosixPath:
    """The file of the bot or the policy. `handed` are the files as they came."""
    code = {path: file for path, file in files.items() if path.suffix == ".py"}
    known = {name for file in code.values() for name in file.outline.bots()}
    bots = [path for path, file in code.items() if file.outline.bots(known)]
    bots = [path for path in bots if member in code[path].outline.classes] or bots
    stems = {path.stem for path in bots}
    bots += [
        path
        for path, file in code.items()
        if path.name == FOLDER_ENTRY
        and path not in bots
        and (not bots or file.outline.imports & stems)
    ]
    policies = [path for path in files if path.suffix in POLICY_READERS]
    policies = [path for path in policies if path.name == POLICY_FILE] or policies
    bots = [path for path in bots if not _is_script(path)] or (bots if not policies else [])
    found = bots or policies or [path for path in code if code[path].outline.mentions_bid]
    if not found:
        for path, file in code.items():
            require_text(path, file)
        raise NoBotError(_why_no_bot(list(code), list(handed)))
    # The same file may come both loose and in an archive, or twice from a browser.
    found.sort(key=lambda path: (len(path.parts), path.name != FOLDER_ENTRY, len(path.name)))
    distinct = list({files[path].read(): path for path in reversed(found)}.values())
    distinct.sort(key=found.index)
    imported = {name for path in bots for name in code[path].outline.imports - {path.stem}}
    leading = [path for path in distinct if path.stem not in imported] or distinct
    named = [path for path in distinct if path.name == FOLDER_ENTRY]
    chosen = [path for path in named if len(path.parts) == len(named[0].parts)] or leading
    if len(chosen) > 1:
        raise RefusalError(
            f"It holds {len(chosen)} bots, in {_listed(chosen)}. Hand in only one, "
            f"or call the file of the one that is to play {FOLDER_ENTRY}."
        )
    quoted = {name for path in code if not _is_script(path) for name in code[path].outline.quoted}
    unused = [path for path in policies if bots and quoted.isdisjoint(path.parts)]
    if others := [path for path in (*leading, *unused) if path != chosen[0]]:
        notes.append(f"{chosen[0]} plays, and not {_listed(others)}.")
    return chosen[0]


def _is_script(path: PurePosixPath) -> bool:
    return bool(SCRIPT.fullmatch(path.stem.lower())) or "tests" in path.parts


def require_text(path: PurePosixPath, file: File) -> None:
    try:
        python_text(file.read())
    except InputError:
        raise RefusalError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _why_no_bot(code: list[PurePosixPath], handed: list[PurePosixPath]) -> str:
    if unread := [path for path in handed if path.suffix.lower() in UNREAD_ARCHIVES]:
        return f"{unread[0]} is a kind of archive that can't be opened here. Make a .zip."
    if other := [path for path in handed if path.suffix.lower() in OTHER_CODE]:
        return (
            f"{other[0]} is not Python, so it needs a {PROGRAM_FILE} that says how to run it. "
            "hn new --language writes an example."
        )
    if code := code + [path for path in handed if path.suffix == ".ipynb"]:
        return (
            f"{_listed(code)} {'defines' if len(code) == 1 else 'define'} no bot. "
            "A bot is a subclass of hn_env.Bot with a bid method."
        )
    if models := [path for path in handed if ARCHIVE.search(path.name)]:
        return (
            f"{models[0]} holds no bot. If it is a Stable-Baselines3 model, hand it in with a .py "
            "file that wraps it in a CodedBot."
        )
    only = f"It holds only {_listed(handed)}" if handed else "It holds no file"
    return f"{only}, and so no bot. Hand in a .py file, a notebook or a trained policy."


def _listed(paths: list[PurePosixPath]) -> str:
    names = [*map(str, paths[:5]), *[f"{len(paths) - 5:,} more"] * (len(paths) > 5)]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def as_folder(files: Files, entry: PurePosixPath) -> Files:
    """The bot and what goes with it: a lone file, or files with a `bot.py` at their top."""
    code = [file for path, file in under(files, entry.parent).items() if path.suffix == ".py"]
    wanted = {name for file in code for name in file.outline.imports | file.outline.quoted}
    beside = {part for path in under(files, entry.parent) for part in _names(path, entry.parent)}
    above = (
        folder
        for folder in entry.parents[1:]
        if any(_names(path, folder) & wanted - beside for path in under(files, folder))
    )
    top = next(above, entry.parent)
    kept = {
        path.relative_to(top): file
        for path, file in under(files, top).items()
        if path.suffix.lower() not in DOCUMENTS or path.name in wanted
    }
    entry = entry.relative_to(top)
    if len(kept) == 1 or str(entry) == FOLDER_ENTRY:
        return kept
    if PurePosixPath(FOLDER_ENTRY) in kept:
        raise RefusalError(
            f"The bot is in {entry}, but there is also a {FOLDER_ENTRY} without it. Rename that."
        )
    stem = re.sub(r"\W|^(?=\d)", "_", entry.stem)
    module = entry.with_stem(stem if stem.isidentifier() and not iskeyword(stem) else "my_bot")
    kept[module] = kept.pop(entry)
    lines = [f"# The bot is in {module.name}."]
    if module.parent.name:
        # The folders on an entrant's path are all searched for its own modules.
        lines += ["import pathlib, sys"]
        lines += [f"sys.path.append(str(pathlib.Path(__file__).parent / {str(module.parent)!r}))"]
    classes = [name for name in kept[module].outline.classes if name.isidentifier()]
    lines += [f"from .{module.stem} import {', '.join(classes) or '*'}"]
    return {**kept, PurePosixPath(FOLDER_ENTRY): File.holding("\n".join(lines) + "\n")}


def _names(path: PurePosixPath, folder: PurePosixPath) -> set[str]:
    """What code in `folder` would call the file or folder that leads to `path`."""
    first = path.relative_to(folder).parts[0]
    return {first, first.removesuffix(".py")}
