"""The public names with their arguments, and the commands with their flags, as plain data."""

import inspect
import json
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pkgutil import resolve_name

# Runs `hn` as far as its Typer app, and describes that in place of calling it.
_DESCRIBE_COMMANDS = """
import json, typer, hn_cli

def walk(command, path):
    flags, arguments = {}, []
    for each in command.params:
        about = {"required": each.required, "many": each.multiple or each.nargs == -1}
        if each.param_type_name == "argument":
            arguments.append(about)
        else:
            about["takes_value"] = not each.is_flag
            flags |= dict.fromkeys([*each.opts, *each.secondary_opts], about)
    yield path, {"arguments": arguments, "flags": flags}
    if hasattr(command, "list_commands"):
        context = typer.Context(command)
        for name in command.list_commands(context):
            yield from walk(command.get_command(context, name), f"{path} {name}")

def describe(app, *args, **kwargs):
    print(json.dumps(dict(walk(typer.main.get_command(app), "hn"))))

typer.Typer.__call__ = describe
hn_cli.main()
"""


@cache
def commands():
    script = [sys.executable, "-P", "-c", _DESCRIBE_COMMANDS]
    return json.loads(subprocess.run(script, stdout=subprocess.PIPE, check=True).stdout)


def _is_plain(value):
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, int | float | str)


def _parameters(function):
    """Each is "name KIND", and then "=" and its default, or "=..." if that is not plain."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # An exception's class has none.
        return []
    described = []
    for each in signature.parameters.values():
        default = repr(each.default) if _is_plain(each.default) else "..."
        described.append(
            f"{each.name} {each.kind.name}" + f"={default}" * (each.default is not each.empty)
        )
    return described


def _members(cls):
    """Those that this project defines, by name. A method has its parameters."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("hn_")]
    names = {name for base in ours for name in vars(base)}
    names |= {each.name for each in fields(cls)} if is_dataclass(cls) else set()
    protocols = ("__call__", "__getitem__", "__iter__", "__len__")
    members = {}
    for name in sorted(name for name in names if name[0] != "_" or name in protocols):
        member = inspect.getattr_static(cls, name, None)
        is_method = inspect.isfunction(member) or isinstance(member, classmethod | staticmethod)
        members[name] = _parameters(getattr(cls, name)) if is_method else None
    return members


def describe(path):
    """`path` is "module:name"."""
    value = resolve_name(path)
    if inspect.isclass(value):
        bases = [base.__name__ for base in value.__mro__[1:]]
        return {"parameters": _parameters(value), "bases": bases, "members": _members(value)}
    if isinstance(value, Mapping):
        return {"keys": list(value)}
    if _is_plain(value):
        return {"value": repr(value)}
    return {"parameters": _parameters(value)} if callable(value) else {}


def instances():
    """One of each class that sets public attributes as it is built."""
    from hn_agents import Adaptive
    from hn_agents.policy import load_policy
    from hn_env import Recorder, Rules, Tables, aec_env, parallel_env
    from hn_env.gym_env import HighHopesEnv, HighHopesVectorEnv
    from hn_env.sb3 import EverySeatVecEnv, LearnerVecEnv
    from release.pinned import GOLDEN

    built = (
        *(Adaptive(), load_policy(GOLDEN / "training"), Recorder("abc"), Tables(Rules(), 0)),
        *(HighHopesEnv(), HighHopesVectorEnv(), aec_env(), parallel_env()),
        *(EverySeatVecEnv(1), LearnerVecEnv(1)),
    )
    return {type(each).__name__: each for each in built}
