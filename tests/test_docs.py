# The docs' examples are run. Each page starts in a scratch folder that holds cars.csv, and its fenced
# blocks are taken in order:
#
#   python  is run; a page's blocks share their variables.
#   sh      has each `heldout …` line run, which must not exit with 2 or break a check. Other lines are left alone.
#   toml    is used as the settings of an audit, or a comparison, of the cars with a column "unit price".
#           With ```toml title="heldout.toml" it is also saved under that name.
#   text    quotes output: each line must be in what the last python or sh block printed.
#
# A block that cannot run, because it names the reader's own files, is marked ```sh title="example".
# Its commands and flags must still exist. Use the mark sparingly.

import re
import shlex
import textwrap
import tomllib
from itertools import takewhile
from pathlib import Path

import pytest
import typer

import heldout
from docs import generate
from heldout.cli.commands import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r'^ *```(\w*)(?: title="(.*?)")?[^\n]*\n(.*?)^ *```$', re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    found = FENCE.findall(page.read_text(encoding="utf-8"))
    return [(language, title, textwrap.dedent(body)) for language, title, body in found]


def commands(script):
    lines = script.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("heldout ")]


def run_commands(script, cli):
    printed = ""
    for arguments in commands(script):
        result = cli(*arguments)
        assert result.code in (0, 1), f"heldout {shlex.join(arguments)}\n{result.err}"
        assert "This check broke" not in " ".join(result.out.split()), result.out
        printed += result.out
    return printed


def check_flags(script):
    for name, *arguments in commands(script):
        known = typer.main.get_command(app).commands[name].params
        ours = takewhile("--".__ne__, arguments)  # The rest go to a traced script.
        flags = {argument.partition("=")[0] for argument in ours if argument.startswith("--")}
        assert flags <= {flag for option in known for flag in (*option.opts, *option.secondary_opts)}


def check_settings(text, path):
    path.write_text(text, encoding="utf-8")
    given = tomllib.loads(text)
    cars = heldout.datasets.cars().with_columns(**{"unit price": 1.5})
    job = heldout.compare if "challenger" in given else heldout.audit
    report = job(cars, config=path, target=given.get("target", "mpg"))
    assert not report.broken
    # A command passes over the keys of other commands, so their values would go unchecked.
    assert given.keys() <= report.to_dict()["settings"].keys()


@pytest.mark.parametrize(
    "text",
    ['metric = "bogus"', 'target = "bogus"', 'cost = "actual - bogus"', 'require = ["bogus"]', "bogus = 1"],
)
def test_a_wrong_settings_block_is_noticed(text, tmp_path):
    with pytest.raises(heldout.HeldoutError, match="bogus"):
        check_settings(text, tmp_path / "block.toml")


def check_quotes(quotes, printed):
    for line in quotes.splitlines():
        assert " ".join(line.split()) in " ".join(printed.split()), f"{line}\nis not in:\n{printed}"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=name_of)
def test_examples_run(page, cli, capsys):
    heldout.datasets.cars().write_csv("cars.csv")
    variables, printed = {"__name__": "__main__"}, ""
    for language, title, body in blocks(page):
        if title == "example":
            check_flags(body)
        elif language == "python":
            exec(compile(body, name_of(page), "exec"), variables)
            printed = capsys.readouterr().out
        elif language == "sh":
            printed = run_commands(body, cli)
        elif language == "toml":
            check_settings(body, Path(title or "block.toml"))
        elif language == "text":
            check_quotes(body, printed)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_relative_links_resolve():
    broken = []
    for page in PAGES:
        prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
        for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", prose):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
                broken.append(f"{name_of(page)}: {link}")
    assert not broken


def test_source_paths_exist():
    named = (
        (page, path)
        for page in PAGES
        for path in re.findall(r"`(\w[\w/]*(?:/\w+\.py|/))`", FENCE.sub("", page.read_text(encoding="utf-8")))
    )
    gone = [
        f"{name_of(page)}: {path}"
        for page, path in named
        if not any((root / path).exists() for root in (ROOT, ROOT / "src" / "heldout"))
    ]
    assert not gone


def test_generated_pages_are_current():
    fresh = generate.pages()
    paths = {*fresh, *(path for path in PAGES if path.parent.name == "rules")}
    written = {path: path.read_text(encoding="utf-8") for path in paths if path.exists()}
    stale = sorted(name_of(path) for path in fresh | written if fresh.get(path) != written.get(path))
    assert not stale, f"Run `python docs/generate.py`, and commit: {', '.join(stale)}"
