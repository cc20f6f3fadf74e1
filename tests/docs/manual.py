"""The manual's pages, and the files, commands and programs in them."""

import re
import shlex
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from run_helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SUFFIXES = {"python": ".py", "yaml": ".yaml"}
# Such as NAME: the reader is to fill it in.
PLACEHOLDER = re.compile(r"(?<![\w'])(NAME|DIR|FOLDER|KEY|VALUE)(?![\w=])|…")


class Examples(NamedTuple):
    """`steps` are in the page's order: a program is its source, and a command the list of its words."""

    files: dict[str, str]
    steps: list[str | list[str]]


def name_of(page):
    return str(page.relative_to(ROOT))


def parse(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def spans(token):
    return [child.content for child in token.children or () if child.type == "code_inline"]


def examples_in(page):
    """A block of Python or YAML is a file if the paragraph before it names one.

    Commands are the lines of shell blocks, and those in the text that give `rlox-run` a reader's own files.
    """
    found = Examples({}, [])
    tokens = [token for token in parse(page) if token.type in ("inline", "fence")]
    for before, token in pairwise(tokens):
        if token.type == "inline":
            typed = (span for span in spans(token) if span.startswith("rlox-run --config-dir"))
            found.steps.extend(shlex.split(span) for span in typed if not PLACEHOLDER.search(span))
        elif token.info in ("", "sh"):
            lines = re.split(r"\n| && ", token.content.replace("\\\n", " "))
            found.steps.extend(filter(None, (shlex.split(line, comments=True) for line in lines)))
        elif suffix := SUFFIXES.get(token.info):
            if names := [span for span in spans(before) if span.endswith(suffix)]:
                found.files[names[-1]] = token.content
            elif token.info == "python":
                found.steps.append(token.content)
    return found
