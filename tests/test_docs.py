"""The manual's examples run, and what it names exists."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
import typer.main

from chronotale.app.team import Team
from chronotale.cli import commands
from chronotale.core.risk.data.tasks import find_tasks
from chronotale.core.times import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)
FOLDERS = "chronotale|benchmarks|docs|tests|fuzz"


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)


def example_file(folder, name):
    [text] = (block for block in blocks("toml") if block.startswith(f"# {name}"))
    (folder / name).write_text(text, "utf-8")
    return folder / name


@pytest.mark.parametrize("block", blocks("pycon"), ids=lambda block: block.splitlines()[1][4:40])
def test_python_examples_print_what_they_show(block):
    example = doctest.DocTestParser().get_doctest(block, {}, "manual", None, 0)
    assert doctest.DocTestRunner().run(example).failed == 0


@pytest.mark.parametrize("line", re.findall(r"\bchronotale (.+)", "".join(blocks("sh"))))
def test_commands_take_the_options_that_are_shown(line):
    command, words = typer.main.get_command(commands), shlex.split(line, comments=True)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    shown = {word for word in words if word.startswith("--")}
    assert shown <= set(re.findall(r"--[\w-]+", command.get_help(command.context_class(command))))


def test_the_example_files_are_read(tmp_path):
    assert Settings.load(example_file(tmp_path, "site.toml")).words == (("od", "daily"),)
    assert Team.read(example_file(tmp_path, "team.toml")).roles.viewer == ["@example.org"]
    assert [task.title for task in find_tasks([str(example_file(tmp_path, "gout.toml"))])] == ["Gout"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text("utf-8")
    links = [page.parent / link for link in re.findall(r"\]\((?!https:)([^)#]+)", text)]
    paths = [ROOT / path for path in re.findall(rf"\b(?<=[` ])((?:{FOLDERS})/[\w/.]*\w)", text)]
    engine = [ROOT / "chronotale/core" / path for path in re.findall(r"`((?:times|encoder|risk)/\S+)`", text)]
    assert [path for path in links + paths + engine if not path.exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_to_headings_find_them(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]+)#([^)]+)\)", page.read_text("utf-8")):
        headings = re.findall(r"^#+ (.+)", (page.parent / file).read_text("utf-8"), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_tests_that_contributors_are_sent_to_exist():
    named = re.findall(r"`(test_\w+)` in `(\S+)`", MANUAL)
    assert named
    assert [name for name, file in named if f"def {name}(" not in (ROOT / file).read_text("utf-8")] == []


def test_the_package_tree_is_whole():
    [tree] = (block for block in blocks("text") if block.startswith("chronotale/"))
    drawn, parents = set(), []
    for indent, name in re.findall(r"^( *)(\w+)/", tree, re.MULTILINE):
        parents[len(indent) // 2 :] = [name]
        drawn.add(ROOT.joinpath(*parents))
    packages = {file.parent for file in (ROOT / "chronotale").rglob("__init__.py")}
    assert drawn == packages | {ROOT / "chronotale/assets"}


def test_the_table_of_tasks_names_every_disease():
    page = (ROOT / "docs/risk.md").read_text("utf-8")
    assert [task.name for task in find_tasks(["onset"]) if f"`{task.name}`" not in page] == []
