"""The `.set` and `.yml` files in which CHC-COMP lists its problems for BenchExec."""

import glob
import os
from typing import NamedTuple
from unicodedata import normalize

import yaml

from hflz.support.inputs import read
from hflz_chc.support.source import InputError, Source


class Task(NamedTuple):
    """`holds` is the expected verdict: true for `sat`."""

    path: str
    holds: bool | None


class NoTask(InputError):
    """The file is YAML, but about something else."""


def on_disk(path: str) -> str:
    """macOS and Linux tend to store the same accent in different ways."""
    return next(filter(os.path.exists, [path, normalize("NFC", path), normalize("NFD", path)]), path)


def matches(pattern: str, folder: str = "") -> list[str]:
    """A name that exists is taken as it is, whatever characters it has."""
    if os.path.exists(path := on_disk(os.path.join(folder, pattern))):
        return [path]
    names = sorted(glob.glob(pattern, root_dir=folder or None, recursive=True))
    return [os.path.join(folder, name) for name in names]


def read_set(path: str) -> list[str]:
    """Each line is a pattern, relative to the file."""
    found = []
    for number, line in enumerate(read(path).text.split("\n"), 1):
        pattern = line.strip()
        if pattern and not pattern.startswith(("#", "//")):
            if not (files := matches(pattern, os.path.dirname(path))):
                raise InputError(f"no file matches '{pattern}'", path, number, line.index(pattern) + 1, line)
            found += files
    return found


def read_task(path: str) -> Task:
    source = read(path)
    try:
        # YAML takes no tab after a value and no stray byte in a comment, but editors leave both.
        text = "\n".join(line.rstrip().ljust(len(line)) for line in source.text.split("\n"))
        root = yaml.compose(text.encode(errors="replace").decode(), yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        raise source.error(
            error.problem_mark.index if error.problem_mark else 0, f"bad YAML: {error.problem}"
        ) from error
    except yaml.reader.ReaderError as error:
        raise source.error(error.position, f"bad YAML: {error.reason}") from error
    except RecursionError:
        raise source.error(0, "this YAML is nested too deeply") from None
    if (inputs := _field(root, "input_files")) is None:
        raise NoTask(*source.error(0, "a task needs the key 'input_files'").args)
    names = _items(inputs)
    if len(names) != 1 or not isinstance(names[0], yaml.ScalarNode) or not names[0].value:
        raise source.error(inputs.start_mark.index, "expected exactly one input file")
    files = matches(names[0].value, os.path.dirname(path))
    if len(files) != 1:
        raise source.error(names[0].start_mark.index, f"'{names[0].value}' matches {len(files)} files, not one")
    return Task(files[0], _verdict(source, _items(_field(root, "properties"))))


def _verdict(source: Source, properties: list[yaml.Node]) -> bool | None:
    holds = None
    for node in filter(None, [_field(each, "expected_verdict") for each in properties]):
        word = str(node.value).lower()
        if word in ("", "null", "~", "unknown", "inconsistent"):
            continue
        if word not in ("true", "false"):
            raise source.error(node.start_mark.index, "expected the verdict true or false")
        if holds not in (None, word == "true"):
            raise source.error(node.start_mark.index, "the properties of this task expect different verdicts")
        holds = word == "true"
    return holds


def _field(node: yaml.Node | None, name: str) -> yaml.Node | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return next((value for key, value in pairs if key.value == name), None)


def _items(node: yaml.Node | None) -> list[yaml.Node]:
    return list(node.value) if isinstance(node, yaml.SequenceNode) else [node] if node else []
