"""The public names, their arguments and the flags may only grow."""

import pytest

from release.pinned import RELEASES, golden
from release.surface import commands, describe, instances

each_release = pytest.mark.parametrize("release", RELEASES)


def parsed(parameters):
    heads = (each.partition("=") for each in parameters)
    return {head.split()[0]: (head.split()[1], default) for head, _, default in heads}


def broken_parameters(old, new):
    old, new = parsed(old), parsed(new)
    for place, (name, (kind, default)) in enumerate(old.items()):
        if name not in new:
            yield f"{name} is gone"
        elif new[name][0] != kind:
            yield f"{name} is no longer {kind}"
        elif kind.startswith("POSITIONAL") and list(new).index(name) != place:
            yield f"{name} has moved"
        elif default and new[name][1] != default and not (default == "..." and new[name][1]):
            yield f"{name} no longer defaults to {default}"
    if [name for name in new if name in old] != [name for name in old if name in new]:
        yield "the parameters are in another order"
    for name, (kind, default) in new.items():
        if name not in old and not default and not kind.startswith("VAR"):
            yield f"{name} is new and required"


def broken(old, new):
    if "parameters" in old:
        yield from broken_parameters(old["parameters"], new["parameters"])
    if old.get("value") != new.get("value"):
        yield "its value has changed"
    for part in ("bases", "keys", "members"):
        yield from (f"{name} is gone" for name in old.get(part, ()) if name not in new[part])
    for name, parameters in old.get("members", {}).items():
        if name not in new["members"]:
            continue
        if (parameters is None) != ((now := new["members"][name]) is None):
            yield f"{name} has changed between a method and an attribute"
        elif parameters is not None:
            yield from (f"{name}: {problem}" for problem in broken_parameters(parameters, now))


@each_release
def test_every_public_name_is_still_there_and_takes_its_arguments(release):
    names = golden("names.json", release)
    assert not [f"{path}: {why}" for path in names for why in broken(names[path], describe(path))]


@each_release
def test_every_public_attribute_is_still_set(release):
    built = instances()
    for cls, names in golden("attributes.json", release).items():
        assert not [name for name in names if not hasattr(built[cls], name)], cls


def accepts(old, new):
    return (
        new["required"] <= old["required"]
        and new["many"] >= old["many"]
        and new.get("takes_value") == old.get("takes_value")
    )


@each_release
def test_every_command_is_still_there_and_takes_its_flags(release):
    now = commands()
    for command, old in golden("commands.json", release).items():
        flags, arguments = now[command]["flags"], now[command]["arguments"]
        for flag, about in old["flags"].items():
            assert flag in flags, f"{command} {flag} is gone"
            assert accepts(about, flags[flag]), f"{command} {flag}"
        assert len(arguments) >= len(old["arguments"]), command
        assert all(map(accepts, old["arguments"], arguments)), command
        added = [flags[flag] for flag in flags.keys() - old["flags"].keys()]
        added += arguments[len(old["arguments"]) :]
        assert not any(each["required"] for each in added), command
