"""What the manual names exists, and what exists is in the manual. Nothing is run."""

import json
import re
import subprocess
from functools import reduce
from operator import getitem

import click
import pytest
import yaml

from ponder.codec import from_json
from ponder.profiles.files import read_profile
from ponder.settings import Settings, load_settings
from ponder.v1 import http_pb2, search_pb2
from ponder_cli.main import main
from tests.manual.pages import BLOCKS, PAGES, PROGRAMS, REFERENCE, ROOT, page_named
from tests.released.surface import surface

MOST_WORDS = 12_000
SETTINGS = {name.upper() for name in Settings.model_fields}
BY_PATH = {page.path.resolve(): page for page in PAGES + REFERENCE}
SHELL = [block for block in BLOCKS if block.language in ("sh", "console")]
# Each line of a shell block, and each span of code in the prose.
CODE = [
    *(line for b in SHELL for step, _ in b.steps for line in step.replace("\\\n", "").splitlines()),
    *(span for page in PAGES for span in page.code_spans),
]


def blocks_in(*languages):
    chosen = [block for block in BLOCKS if block.language in languages]
    return pytest.mark.parametrize("block", chosen, ids=lambda block: block.place)


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", re.sub(r"\"[^\"]*\"|'[^']*'", "", text)))


def flags_of(command):
    options = (each for each in command.params if isinstance(each, click.Option))
    return {flag for option in options for flag in (*option.opts, *option.secondary_opts)}


def test_the_manual_is_short():
    words = sum(len(page.text.split()) for page in PAGES if page.path.parent.name == "docs")
    assert 0 < words < MOST_WORDS, "Cut something, or move detail to where the reference finds it."


@pytest.mark.parametrize("page", PAGES + REFERENCE, ids=str)
def test_links_and_paths_lead_somewhere(page):
    for link in page.links:
        if "://" not in link:
            path, _, anchor = link.partition("#")
            target = page.path.parent / path if path else page.path
            assert target.exists(), link
            assert not anchor or anchor in BY_PATH[target.resolve()].anchors, link
    folders = "benchmarks|cli|core|docs|examples|gateway|protos|scripts|services|tests"
    paths = [span for span in page.code_spans if re.fullmatch(rf"({folders})/[a-z0-9_./-]*", span)]
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_lists_every_page():
    listed = set(page_named("README.md").links)
    assert {path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md")} <= listed


def test_no_block_escapes_by_its_language_and_no_mark_is_lost():
    checked_elsewhere = {"ini", "json", "yaml"}
    only_read = {"text", "js", "sql"}
    known = {*PROGRAMS, *checked_elsewhere, *only_read}
    assert [block.place for block in BLOCKS if block.language not in known] == []
    comments = [line for page in PAGES for line in page.text.splitlines() if line.startswith("<!-")]
    assert len(comments) == sum(len(block.marks) for block in BLOCKS)


@blocks_in(*PROGRAMS)
def test_a_program_parses(block):
    for step, _ in block.steps:
        if block.language == "python":
            compile(step, block.place, "exec")
        else:
            subprocess.run(["bash", "-n"], input=step, text=True, check=True)


@blocks_in("json", "yaml")
def test_data_parses_as_its_message(block):
    name = block.marks.get("proto")
    if name == "Profile":
        assert read_profile(block.text.encode()).ListFields()
        return
    value = json.loads(block.text) if block.language == "json" else yaml.safe_load(block.text)
    if name:
        from_json(value, {**vars(search_pb2), **vars(http_pb2)}[name])


@blocks_in("ini")
def test_settings_are_accepted(block, working_folder):
    (working_folder / "ponder.env").write_text(block.text)
    accepted = load_settings().model_fields_set
    assert {name.lower() for name in re.findall(r"(?m)^(\w+)=", block.text)} <= accepted


def test_the_settings_named_exist():
    text = " ".join(page.text for page in PAGES + REFERENCE)
    named = set(re.findall(r"\bPONDER_[A-Z_]+\b", text))
    assert named - SETTINGS == {"PONDER_WORK", "PONDER_RATES"}  # streams


def test_the_reference_has_every_public_name():
    """tests/released checks that these include every name of a release."""
    words = {word for page in REFERENCE for word in re.findall(r"[\w/{}.-]+", page.text)}
    words |= {word.strip(".") for word in words}
    assert {name for _, name in surface()} - words == set()


def test_the_commands_and_flags_named_exist():
    called = [found for code in CODE for found in re.findall(r"(?:^|-- |  )ponder (.*)", code)]
    assert called
    for call in called:
        command, words = main, call.split()
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            command = command.commands[words.pop(0)]
        assert flags_in(call) <= {"--help", *flags_of(command)}, call


def test_every_flag_has_help():
    commands = [main]
    for command in commands:
        commands += getattr(command, "commands", {}).values()
    options = [one for each in commands for one in each.params if isinstance(one, click.Option)]
    assert [option.name for option in options if not option.help] == []


def test_the_make_targets_named_exist():
    targets = set(re.findall(r"(?m)^([a-z]+):", (ROOT / "Makefile").read_text()))
    assert {code.split()[1] for code in CODE if code.startswith("make ")} <= targets


def test_the_benchmarks_and_their_flags_exist():
    called = [found for code in CODE for found in re.findall(r"-m benchmarks\.(\S+)([^#]*)", code)]
    assert called
    for name, arguments in called:
        module = ROOT / "benchmarks" / name.replace(".", "/")
        files = list(module.glob("*.py")) or [module.with_suffix(".py")]
        declared = re.findall(r'"(--[a-z-]+)"', "".join(file.read_text() for file in files))
        assert flags_in(arguments) <= set(declared), name


def test_the_charts_values_named_exist():
    values = yaml.safe_load((ROOT / "deploy/chart/values.yaml").read_text())
    named = re.findall(r"--set ([\w.]+)=", page_named("deploy.md").text)
    assert named
    for name in named:
        reduce(getitem, name.split("."), values)
