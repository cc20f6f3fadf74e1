"""Reading a run's config.yaml as plain values. The file may be a stranger's: nothing in it is run."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import yaml

from rlox.errors import RloxError

# YAML's aliases let a few lines stand for billions of values.
MOST_VALUES = 100_000


class _Loader(yaml.CSafeLoader):
    """Safe YAML that also reads `1e-4` as a number, as Hydra does."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?\d+(\.\d*)?[eE][-+]?\d+$"), list("-+0123456789")
)


def parse_yaml(text: str) -> Any:
    """Plain values only. An interpolation stays the text that it is."""
    document = yaml.load(text, _Loader)
    if any(islice(_each_value(document), MOST_VALUES, None)):
        raise RloxError(f"it holds more than {MOST_VALUES:,} values")
    return document


def as_text(value: Any) -> str:
    """A value as it is typed in an override. Equal numbers give equal text."""
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case float() if value.is_integer() and abs(value) < 1e15:
            return str(int(value))
        case list():
            return f"[{','.join(map(as_text, value))}]"
        case dict():
            return "{" + ",".join(sorted(f"{key}:{as_text(item)}" for key, item in value.items())) + "}"
    return str(value)


def _each_value(node: Any) -> Iterator[bool]:
    yield True
    if isinstance(node, dict | list | tuple):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _each_value(child)
