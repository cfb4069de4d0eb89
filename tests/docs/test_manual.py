import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from jevk.hosts.bootstrap import site_at
from jevk.hosts.cli.app import build
from jevk.kernel.settings import Config
from tests.docs.generate import generated
from tests.docs.pages import PAGES, blocks

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def examples(wanted):
    found = [(page, block) for page in PAGES for block in blocks(page) if wanted(*block)]
    return pytest.mark.parametrize(
        "example", [block for _, block in found], ids=[page.name for page, _ in found]
    )


@each_page
def test_reference_tables_match_the_declarations(page):
    assert generated(page.read_text()) == page.read_text(), "Run `python -m tests.docs.generate`."


@each_page
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_command_and_flag_in_the_manual_exists():
    root, unknown = typer.main.get_command(build(None)), []
    for page in PAGES:
        shell = "\n".join(text for language, _, text in blocks(page) if language in ("sh", "console"))
        lines = re.findall(r"`jevk ([^`\n]+)`", page.read_text()) + re.findall(
            r"(?m)(?:^|[|/$] ?)jevk ([^|#\n]+)", shell
        )
        for line in lines:
            command, words = root, line.split()
            while getattr(command, "commands", None) and words and re.fullmatch(r"[a-z]+", words[0]):
                command = command.commands.get(words.pop(0))
            known = {
                flag
                for option in getattr(command, "params", ())
                for flag in option.opts + option.secondary_opts
            }
            flags = set(re.findall(r"(?<![\w-])--[a-z][\w-]*", re.sub(r"'.*?'|\".*?\"", "", " ".join(words))))
            if command is None or flags - known - {"--help", "--plugin"}:
                unknown.append(f"{page.name}: jevk {line}")
    assert unknown == []


@examples(lambda language, info, text: info == "run")
def test_examples_run(example):
    language, _, text = example
    program = [sys.executable, "-c"] if language == "python" else ["bash", "-euo", "pipefail", "-c"]
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run([*program, text], env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and done.stdout, done.stderr


@examples(
    lambda language, info, text: (
        language == "yaml" and not info and text.partition(":")[0] in Config.__struct_fields__
    )
)
def test_config_examples_load(example, configure):
    configure(example[2])
    assert site_at().errors == ()
