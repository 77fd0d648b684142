"""Loading an entrant where it is to play, and saying what its bots are like."""

import gc
import inspect
import os
import pickle
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from hn_agents import BUILT_INS, Planner
from hn_agents.built_in import ALL_BUILT_INS, built_in_name
from hn_agents.loading.importing import import_bots, load_source
from hn_agents.loading.inspection import flaw, misspelt
from hn_agents.loading.sources import Source
from hn_agents.programs.manifest import Manifest, is_program
from hn_agents.programs.program import program_bot
from hn_agents.trained.shipped import ShippedBot
from hn_env import InputError, Rules, View, Views
from hn_env.bot import BotSource, bot_class, bot_name
from hn_env.play.crew import LocalCrew, answers_in_batches, listens, revises
from hn_env.view import Ints
from hn_tournaments.faults import DisqualifiedError, Fault


@dataclass(frozen=True)
class Traits:
    """One bot of a source, as far as a tournament needs to know it."""

    name: str
    member: str
    listens: bool
    revises: bool
    batched: bool
    flaw: str | None
    hint: str | None
    """Of something that is allowed, and probably not what its author meant."""

    @classmethod
    def from_dict(cls, sent: dict[str, Any]) -> Self:
        """From a bot's process, which could have sent anything."""
        flaw, hint = (str(sent[key]) if sent[key] else None for key in ("flaw", "hint"))
        listens, revises, batched = (bool(sent[key]) for key in ("listens", "revises", "batched"))
        return cls(str(sent["name"]), str(sent["member"]), listens, revises, batched, flaw, hint)


def load(
    source: Source,
    code: str | None = None,
    home: str | None = None,
    search_first: Sequence[str] = (),
    search_last: Sequence[str] = (),
) -> list[BotSource]:
    """`code` is a file to read in place of the source's own, and `home` the folder to work in."""
    try:
        if home:
            os.chdir(home)
        sys.path[:0] = search_first
        sys.path += [path for path in search_last if path not in sys.path]
        text = Path(code).read_bytes() if code else None
        if source.kind == "object" and text:
            return [pickle.loads(text)]
        if source.kind == "folder" and is_program(folder := Path(source.location)):
            # Its build has run already, under limits of its own.
            return [program_bot(Manifest.read(folder), folder)]
        if source.kind == "built-in" or source.is_network:
            return load_source(source)
        return list(import_bots(source, text))
    except InputError as error:
        raise DisqualifiedError(Fault.cant_load(str(error))) from None
    except (Exception, SystemExit) as error:
        raise DisqualifiedError(Fault.of(error, prefix="can't load: ", kind="load")) from None


def traits_of(bots: list[BotSource]) -> list[Traits]:
    return [
        Traits(
            bot_name(bot),
            bot_class(bot).__name__,
            listens(bot_class(bot)),
            revises(bot),
            answers_in_batches(bot_class(bot)),
            flaw(bot) if inspect.isclass(bot) else None,
            misspelt(bot_class(bot)),
        )
        for bot in bots
    ]


_TRAINED = [bot for bot in BUILT_INS.values() if issubclass(bot, ShippedBot)]


def warm_up_for(bots: list[BotSource]) -> None:
    """Load the kernels and networks of ours that these bots use, which is not their time."""
    none = (0,) * 3
    views = Views.of(View(Rules(3), 0, 0, 0, 0, 3, 1, (1,) * 3, (17,) * 3, none, 24, 0, 0))
    for ours in (*_TRAINED, Planner):
        if any(issubclass(bot_class(bot), ours) for bot in bots):
            LocalCrew(ours, views.rules, 1, 0).bid(views)
    if coded := sys.modules.get("hn_env.coding.coded_bot"):
        coded.warm_up()
    if "hn_env.engine.tables" in sys.modules:
        from hn_env.forward.warming import warm_up

        warm_up()


def in_use(names: Sequence[str]) -> Ints:
    """For each built-in, whether this process holds one, or a policy that came from its weights."""
    gc.unfreeze()
    gc.collect()
    held = gc.get_objects()
    gc.freeze()
    # The nearest ancestor alone, since one built-in may extend another.
    used = {
        next(filter(None, map(built_in_name, cls.__mro__)), None) for cls in set(map(type, held))
    }
    if module := sys.modules.get("hn_agents.trained.policy"):
        from hn_agents.trained.kinship import descends_from

        policies = [each for each in held if type(each) is module.Policy]
        for name in names:
            cls = ALL_BUILT_INS[name]
            if issubclass(cls, ShippedBot) and any(descends_from(each, cls) for each in policies):
                used.add(name)
    return np.array([name in used for name in names], np.int64)


@cache
def compile_kernels() -> None:
    """Fill the cache on disk, so that no bot that calls our kernels has to compile them."""
    from hn_env import Tables
    from hn_env.coding.coded_bot import warm_up
    from hn_env.forward import warming
    from hn_env.play.seating import seat_bots

    warm_up()
    warming.warm_up()
    tables = Tables(Rules(3), 0)
    seating = seat_bots(tables, np.arange(3)[None] % len(_TRAINED), _TRAINED, 0)
    while not tables.over:
        seating.step()


def check_rules(bot: BotSource, rules: Rules) -> None:
    """Let a trained policy refuse rules, or say that it wasn't trained for them."""
    if hasattr(bot, "check_rules"):
        policy: Any = bot() if isinstance(bot, type) else bot
        policy.check_rules(rules)
