"""The manual's examples work as they are written, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import tomllib
from contextlib import closing
from pathlib import Path

import click
import polars as pl
import pytest
from click.testing import CliRunner

from storecast.cli import COMMANDS, main
from storecast.config.file import Config, validate_tables
from storecast.settings import parse_config
from tests.extras import has_chronos

ROOT = Path(__file__).parents[1]
MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# Examples that need a server, a download or Kaggle's files. They are parsed, and not run.
ELSEWHERE = re.compile(r"^storecast (serve|deploy) |postgresql://|chronos|rossmann|SlackWebhook")
REQUIRED = {
    "data": {"sales": "sales.csv", "keys": ["store", "department"], "date": "week", "target": "sales"},
    "forecast": {"horizon": 8},
}


def blocks(page):
    return FENCE.findall(page.read_text())


def prose(page):
    return FENCE.sub("", page.read_text())


def commands(block):
    """Each command of a shell block, as words."""
    parts = (part for line in block.splitlines() for part in line.removeprefix("$ ").split("&&"))
    split = (shlex.split(part, comments=True) for part in parts)
    return [words for part in split if (words := list(drop_variables(part)))]


def drop_variables(words):
    return (word for place, word in enumerate(words) if place or not re.match(r"[A-Z_]+=", word))


def command_named(name):
    assert name in COMMANDS
    return main.get_command(click.Context(main), name)


def options_of(name):
    return {spelling for option in command_named(name).params for spelling in option.opts}


def run(*words):
    plain = ["--no-prefect"] * ("--no-prefect" in options_of(words[0]))
    result = CliRunner().invoke(main, [*words, *plain], catch_exceptions=False)
    assert result.exit_code == 0, f"storecast {shlex.join(words)}\n{result.output}"


def follow(words):
    """Do what a line of shell says, unless it installs something or starts another program."""
    program, *rest = words
    if program == "cd":
        os.chdir(*rest)
    elif program in ("mkdir", "cp"):
        subprocess.run(words, check=True)
    elif program == "storecast" and ELSEWHERE.search(shlex.join(words)):
        command_named(rest[0]).make_context(rest[0], rest[1:])
    elif program == "storecast":
        if rest[0] == "init":  # Its reader has sales, and no config yet.
            Path("storecast.toml").unlink(missing_ok=True)
        run(*rest)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo's folder, with its sales in a database as well."""
    folder = tmp_path_factory.mktemp("docs") / "storecast-demo"
    run("demo", str(folder))
    sales = pl.read_csv(folder / "sales.csv")
    with closing(sqlite3.connect(folder / "erp.db")) as database, database:
        database.execute(f"CREATE TABLE sales ({', '.join(sales.columns)})")
        database.executemany(f"INSERT INTO sales VALUES ({', '.join('?' * sales.width)})", sales.rows())
    return folder


@each_page
def test_the_commands_and_python_examples_run(page, demo, tmp_path, monkeypatch):
    """In order, in the demo's folder, or beside it if the page makes the demo itself."""
    examples = blocks(page)
    folder = shutil.copytree(demo, tmp_path / demo.name, symlinks=True)
    makes_demo = any(code.startswith("storecast demo") for _, code in examples)
    monkeypatch.chdir(tmp_path if makes_demo else folder)
    names = {"__name__": "__main__"}
    for language, code in examples:
        if language in ("sh", "console"):
            for words in commands(code):
                follow(words)
        elif language == "python":
            program = compile(code, page.name, "exec")
            if not ELSEWHERE.search(code):
                exec(program, names)
        elif language == "toml" and code.startswith("# storecast.toml\n"):
            Path("storecast.toml").write_text(code)


@each_page
def test_the_toml_examples_are_valid_settings(page):
    for language, code in blocks(page):
        if language == "toml":
            tables = tomllib.loads(code)
            # A model whose extra is missing cannot be built, so its options go unchecked.
            check = validate_tables if "pretrained" in code and not has_chronos() else parse_config
            check(tables | {name: keys | tables.get(name, {}) for name, keys in REQUIRED.items()})


@each_page
def test_the_commands_and_options_in_the_text_exist(page):
    for name, rest in re.findall(r"`storecast ([a-z]+)([^`]*)`", prose(page)):
        assert set(re.findall(r"--[a-z-]+", rest)) <= options_of(name), name + rest


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return re.findall(r"\]\((?!\w+://)([^)#]*)#?([^)]*)\)", prose(page))


@each_page
def test_the_links_lead_somewhere(page):
    for path, anchor in links(page):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page_and_the_manual_every_command():
    assert set(MANUAL) <= {ROOT / path for path, _ in links(ROOT / "README.md")}
    text = (ROOT / "docs/commands.md").read_text()
    assert [name for name in COMMANDS if f"`storecast {name}" not in text] == []


def test_the_manual_names_every_setting():
    named = set(re.findall(r"`(?:\[\w+\] )?(\w+)", "".join(map(prose, MANUAL))))
    tables = (field.annotation for name, field in Config.model_fields.items() if name != "models")
    assert {key for table in tables for key in table.model_fields} <= named
