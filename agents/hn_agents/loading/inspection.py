"""Finding the bots in a module, and saying what is wrong with a class that is nearly one."""

import inspect
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from types import FunctionType, ModuleType

from hn_agents.loading.origins import origin
from hn_agents.old_releases import LATER_METHODS
from hn_env import BatchBot, Bot, InputError
from hn_env.errors import suggestion
from hn_env.play.crew import answers_in_batches

NO_BOT = "It defines no bot. A bot is a subclass of hn_env.Bot with a bid method."
# What a bot may be asked, and the names of each method's arguments.
_METHODS = {
    "bid": "view",
    "revise": "view, outcry",
    "add_to_stakes": "view",
    "observe": "event",
    "bid_batch": "views",
    "revise_batch": "views, outcries",
    "add_to_stakes_batch": "views",
    "observe_batch": "events",
}


def bots_in(module: ModuleType, member: str | None, home: Path | None = None) -> list[type[Bot]]:
    """The bots that a module defines, or its one `member`. Some may have a `flaw`.

    If it defines none, those that it imports from the folder `home` count.
    """
    classes = {name: value for name, value in vars(module).items() if isinstance(value, type)}
    own = {name: cls for name, cls in classes.items() if cls.__module__ == module.__name__}
    if member is not None:
        found = getattr(module, member, None)
        if not isinstance(found, type):
            hint = suggestion(member, own) if own else ""
            raise InputError(f"There is no class {member} in it. {hint}".strip())
        if not issubclass(found, Bot):
            raise InputError(_not_a_subclass(found))
        return [found]
    bots = [cls for cls in own.values() if issubclass(cls, Bot)]
    if not bots and home:
        bots = [cls for cls in classes.values() if issubclass(cls, Bot) and _is_in(cls, home)]
    bots = list(dict.fromkeys(bots))
    bases = {base for cls in bots for base in cls.__mro__[1:]}
    bots = [cls for cls in bots if not (cls in bases and flaw(cls))]
    if bots:
        return [cls for cls in bots if not cls.__name__.startswith("_")] or bots
    for cls in own.values():
        if hasattr(cls, "bid") or hasattr(cls, "bid_batch") or "bot" in cls.__name__.lower():
            raise InputError(_not_a_subclass(cls))
    raise InputError(NO_BOT)


def _is_in(cls: type, folder: Path) -> bool:
    file = getattr(inspect.getmodule(cls), "__file__", None)
    return file is not None and Path(file).is_relative_to(folder)


def _not_a_subclass(cls: type) -> str:
    name = cls.__name__
    return (
        f"{name} does not subclass Bot{_line(cls)}. "
        f"Write `from hn_env import Bot`, and then `class {name}(Bot):`."
    )


def _line(cls: type) -> str:
    try:
        return _at(inspect.getfile(cls), inspect.getsourcelines(cls)[1])
    except (OSError, TypeError):
        return ""


def _at(file: str, line: int) -> str:
    cell, line = origin(file, line)
    return f" ({cell}, line {line})" if cell else f" (line {line})"


def flaw(cls: type[Bot]) -> str | None:
    """Why this subclass of `Bot` can't play, if that shows before it is built."""
    name = cls.__name__
    batched = answers_in_batches(cls)
    method = "bid_batch" if batched else "bid"
    if getattr(cls, method) in (Bot.bid, BatchBot.bid_batch):
        if hasattr(cls, "bid_batch") and not batched:
            return f"{name} has bid_batch, so it must subclass BatchBot, not Bot{_line(cls)}."
        written = {key.lower(): key for key, value in vars(cls).items() if callable(value)}
        close = get_close_matches(method, written, n=1, cutoff=0.3)
        hint = f" Is {written[close[0]]} misspelt?" if close and close[0] != "__init__" else ""
        return f"{name} has no {method} method{_line(cls)}.{hint}"
    if inspect.isabstract(cls):
        return f"{name} is abstract{_line(cls)}."
    try:
        inspect.signature(cls.__init__).bind(None)
    except TypeError:
        return f"{name}.__init__ needs arguments, but a bot is built with none{_line(cls)}."
    return next(filter(None, (_misdeclared(cls, *each) for each in _METHODS.items())), None)


def _written(cls: type[Bot]) -> dict[str, FunctionType]:
    """The methods that the class adds to `Bot` or `BatchBot`."""
    return {
        name: value
        for base in cls.__mro__
        if base.__module__ != Bot.__module__
        for name, value in vars(base).items()
        if inspect.isfunction(value)
    }


def _is_called(name: str, written: dict[str, FunctionType]) -> bool:
    return any(name in method.__code__.co_names for key, method in written.items() if key != name)


def misspelt(cls: type[Bot]) -> str | None:
    """A hint, if a method that nothing calls is named almost as one that a bot may be asked."""
    written = _written(cls)
    unwritten = [name for name in (*_METHODS, "__init__") if name not in written]
    for name, method in written.items():
        if name in _METHODS or _is_called(name, written):
            continue
        if close := get_close_matches(name.lower(), unwritten, n=1, cutoff=0.8):
            line = _at(method.__code__.co_filename, method.__code__.co_firstlineno)
            return f"Nothing calls {cls.__name__}.{name}{line}. Did you mean {close[0]}?"
    return None


def _misdeclared(cls: type[Bot], name: str, arguments: str) -> str | None:
    """Calling such a method fails outside the author's code, with no line to point at."""
    method = inspect.getattr_static(cls, name, None)
    if not inspect.isfunction(method):
        return None
    if name in LATER_METHODS and _is_called(name, _written(cls)):
        return None
    with suppress(TypeError):
        inspect.signature(method, follow_wrapped=False).bind(None, *arguments.split())
        if not inspect.iscoroutinefunction(method):
            return None
    line = _at(method.__code__.co_filename, method.__code__.co_firstlineno)
    return f"{cls.__name__}.{name} must be written `def {name}(self, {arguments}):`{line}."
