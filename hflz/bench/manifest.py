"""Manifests: tab-separated lists of problems, under a line that names the columns."""

import csv
import io
import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hflz.bench.verdicts import VERDICTS
from hflz.support.inputs import read
from hflz_chc.support.source import InputError

MANIFEST = "manifest.tsv"
_NO_LABEL = ("", "?", "-", "unknown")


class Entry(NamedTuple):
    """A line of a manifest, with its `cells` by the names of their columns."""

    cells: Mapping[str, str]
    file: str
    line: int
    text: str

    def error(self, column: str | None, message: str) -> InputError:
        before = self.text.split("\t")[: list(self.cells).index(column)] if column else []
        return InputError(message, self.file, self.line, sum(len(each) + 1 for each in before) + 1, self.text)

    @property
    def suite(self) -> str:
        return self.cells["suite"]

    @property
    def name(self) -> str:
        return self.cells["name"]

    def expected(self) -> str | None:
        label = self.cells.get("expected", "").lower()
        if label not in (*VERDICTS, *_NO_LABEL):
            raise self.error("expected", f"'{label}' is no verdict; expected one of {', '.join(VERDICTS)} or ?")
        return label if label in VERDICTS else None

    def ask(self) -> str | None:
        try:
            return question(self.cells["ask"]) if self.cells.get("ask") else None
        except ValueError as error:
            raise self.error("ask", str(error)) from error


def question(text: str) -> str:
    """A command of hflz with its options, in one spelling. Raises `ValueError`."""
    words = shlex.split(text)
    if words[:1] not in (["solve"], ["verify"]):
        raise ValueError(f"expected solve or verify, perhaps with options, not '{text}'")
    return shlex.join(words)


def read_manifest(path: str, required: Sequence[str] = ("suite", "name")) -> list[Entry]:
    header: list[str] = []
    entries = []
    for number, text in enumerate(read(path).text.split("\n"), 1):
        place = Entry({}, path, number, text)
        cells = _cells(place)
        if not any(cells) or (cells[0].startswith("#") and not any(cells[1:])):
            continue
        if not header:
            header = _header([cell.lower() for cell in cells], required, place)
            continue
        if any(cells[len(header) :]):
            raise place.error(None, f"this line has more cells than the {len(header)} columns")
        entry = place._replace(cells=dict(zip(header, cells + [""] * len(header), strict=False)))
        if empty := [column for column in required if not entry.cells[column]]:
            raise entry.error(empty[0], f"the cell '{empty[0]}' is empty; cells are separated by tabs")
        entries.append(entry)
    if not entries:
        raise InputError("the manifest lists no problem", path)
    return entries


def _cells(place: Entry) -> list[str]:
    """Each line is read on its own, so that a stray quote cannot swallow the problems after it."""
    try:
        return [cell.strip() for cell in next(csv.reader([place.text.rstrip()], delimiter="\t", strict=True))]
    except csv.Error as error:
        raise place.error(None, "a cell that starts with a quote must end with one") from error


def _header(names: list[str], required: Sequence[str], place: Entry) -> list[str]:
    if missing := [each for each in required if each not in names]:
        message = f"no column is named '{missing[0]}'; the first line must name the columns, separated by tabs"
    elif twice := [each for each in names if each and names.count(each) > 1]:
        message = f"two columns are named '{twice[0]}'"
    else:
        return [name or f"column {number}" for number, name in enumerate(names, 1)]
    raise place.error(None, message)


def print_manifest(entries: Sequence[Entry]) -> str:
    text = io.StringIO()
    columns = list(dict.fromkeys(column for entry in entries for column in entry.cells))
    writer = csv.DictWriter(text, columns, delimiter="\t", lineterminator="\n")
    writer.writeheader()
    writer.writerows(entry.cells for entry in entries)
    return text.getvalue()
