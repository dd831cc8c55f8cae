"""Reads the manual's pages. docs/development.md gives the rules that their blocks follow."""

import re
import shlex
import socket
import textwrap
from contextlib import ExitStack
from dataclasses import dataclass

from tests.e2e.scenes import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("deploy/**/*.md")])
_FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str
    file_name: str | None  # The text before it ends with this name and a colon.
    needs: str | None  # Why it cannot run in a test.


def blocks(page):
    text = page.read_text()
    for match in _FENCED.finditer(text):
        before, body = text[: match.start()], textwrap.dedent(match[3])
        line = before.count("\n") + 1
        named = re.search(r"`([\w./-]+\.\w+)`:\s*\Z", before[-200:])
        is_file = named and match[2] not in ("sh", "text") and not (ROOT / named[1]).exists()
        needs = re.match(r"(?:#|//) Needs (.+)", body)
        place = f"{page.name}:{line}"
        yield Block(place, match[2], body, named[1] if is_file else None, needs and needs[1])


BLOCKS = [block for page in PAGES for block in blocks(page)]


def prose(page):
    return _FENCED.sub("", page.read_text())


def roadlens_commands(script):
    """The arguments of each `roadlens` command that starts a line, a pipe's stage or a list."""
    for line in script.replace("\\\n", " ").splitlines():
        for found in re.findall(r"(?:^|[|;&]) *roadlens ([^|;&<>]*)", line):
            yield shlex.split(found, comments=True)


def as_script(page):
    """One Python script that does what the page's blocks say, in order; empty if none runs."""
    steps, runs = [], False
    for block in blocks(page):
        if block.needs:
            continue
        if block.file_name:
            steps.append(f"_save({block.file_name!r}, {block.text!r})")
        elif block.language in ("python", "sh"):
            steps.append(f"_{block.language}({block.place!r}, {block.text!r})")
            runs = True
    return _RUNNER + "\n".join(steps) if runs else ""


def with_free_ports(script):
    """Moves the ports 50050 to 50059, so that a page meets no server but its own."""
    with ExitStack() as held:
        for port in sorted(set(re.findall(r"\b5005\d\b", script))):
            listener = held.enter_context(socket.create_server(("127.0.0.1", 0)))
            script = re.sub(rf"\b{port}\b", str(listener.getsockname()[1]), script)
    return script


_RUNNER = """
import pathlib, subprocess

_names = {"__name__": "__main__"}

def _save(name, text):
    pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(name).write_text(text)

def _python(place, text):
    exec(compile(text, place, "exec"), _names)

def _sh(place, text):
    if subprocess.run(["bash", "-exo", "pipefail", "-c", text]).returncode:
        raise SystemExit(f"{place} failed")

"""
