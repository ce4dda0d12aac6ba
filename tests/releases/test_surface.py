"""What a release offered keeps working. It may be added to. tests/app/test_urls.py checks the app's URLs."""

import doctest
import inspect
from dataclasses import fields
from pathlib import Path
from pkgutil import resolve_name

import pytest
import spacy
import typer

import chronotale
from chronotale.cli import commands
from chronotale.core.risk.config import PRESETS, RiskConfig
from chronotale.core.risk.data.tasks import NEXT_VISIT, find_tasks
from tests.releases.records import RELEASES, check_output

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.folder.name)


def each_entry(section):
    cases = [
        pytest.param(name, old, id=f"{release.folder.name} {name}")
        for release in RELEASES
        for name, old in release.surface[section].items()
    ]
    return pytest.mark.parametrize(("name", "old"), cases)


def parameters_of(line):
    """A command's parameters by each of their flags. Those without a flag are "argument 1" and so on."""
    command = typer.main.get_command(commands)
    for word in line.split()[1:]:
        command = command.commands[word]
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    options = [each for each in command.params if each not in arguments]
    by_place = {f"argument {place}": each for place, each in enumerate(arguments, 1)}
    return by_place | {flag: each for each in options for flag in each.opts + each.secondary_opts}


@each_entry("commands")
def test_a_command_keeps_its_flags(name, old):
    now, flags = parameters_of(name), {flag: was for flag, was in old.items() if flag != "required"}
    assert set(flags) <= set(now)
    assert {flag for flag, each in now.items() if each.required} <= set(old["required"])
    for flag, was in flags.items():
        parameter = now[flag]
        choices = {getattr(choice, "value", choice) for choice in parameter.type_descriptor.choices or ()}
        assert getattr(parameter, "is_flag", False) == was["switch"], flag
        assert set(was.get("choices", ())) <= choices, flag
        assert parameter.envvar == was.get("variable", parameter.envvar), flag
        assert parameter.multiple or parameter.nargs < 0 or not was.get("repeats"), flag


@each_release
def test_the_flags_keep_their_defaults(release):
    for line, defaults in release.surface["not_checked"]["defaults"].items():
        now = parameters_of(line)
        assert [str(now[flag].default) for flag in defaults] == list(map(str, defaults.values())), line


@each_release
def test_presets_settings_and_tasks_keep_their_names(release):
    old = release.surface["not_checked"]
    assert set(old["presets"]) <= set(PRESETS)
    assert set(old["names_for_--set"]) <= {field.name for field in fields(RiskConfig)}
    assert [name for name in old["tasks"] if name != NEXT_VISIT and not find_tasks([name])] == []


@each_release
def test_the_package_keeps_its_exports(release):
    assert set(release.surface["__all__"]) <= set(chronotale.__all__)


@each_entry("python")
def test_a_function_or_class_keeps_its_signature(name, old):
    thing = resolve_name(name)
    if "members" in old:
        assert {member: thing[member].value for member in old["members"]} == old["members"]
    elif "bases" in old:
        assert set(old["bases"]) <= {base.__name__ for base in thing.__mro__}
    else:
        check_signature(thing, **old)


def check_signature(thing, parameters, required, attributes):
    signature = inspect.signature(thing)
    now = signature.parameters
    positional = [name for name, each in now.items() if each.kind is not each.KEYWORD_ONLY]
    signature.bind(**dict.fromkeys(required))  # raises if more is required now
    signature.bind(**dict.fromkeys(parameters))  # raises if one is no longer taken
    for name, was in parameters.items():
        if "position" in was:
            assert positional.index(name) == was["position"], name
        if "default" in was:
            assert repr(now[name].default) == was["default"], name
    assert set(attributes) <= {*dir(thing), *now}


@each_entry("examples")
def test_a_documented_example_gives_the_same(name, old):
    example, report = doctest.DocTestParser().get_doctest("\n".join(old), {}, name, None, 0), []
    assert doctest.DocTestRunner(verbose=False).run(example, out=report.append).failed == 0, "".join(report)


@each_entry("spacy_factories")
def test_a_spacy_pipe_keeps_its_settings(name, old):
    assert spacy.blank("en").get_factory_meta(name).default_config.items() >= old.items()


@each_release
def test_the_source_still_names_each_environment_variable(release):
    source = "".join(file.read_text("utf-8") for file in Path(chronotale.__file__).parent.rglob("*.py"))
    assert [name for name in release.surface["variables"] if f'"{name}"' not in source] == []


@pytest.mark.slow
@each_release
def test_the_output_keeps_its_fields(release, tmp_path, subtests):
    release.unpack(tmp_path)
    for check in release.surface["outputs"]:
        with subtests.test(check["run"]):
            check_output(tmp_path, **check)
