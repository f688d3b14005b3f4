"""Z3's command line, translated into that of `hflz solve`, for the programs that start hflz in Z3's place."""

import os
import re
from collections.abc import Sequence
from math import inf
from typing import NamedTuple

_PLAIN = {
    "in": ["-"],
    "smt2": [],
    "model": ["--model"],
    "st": [],
    "nw": [],
}
_WITH_VALUE = {"t": "--set-option=timeout={}", "memory": "--memory={}", "file": "{}", "T": "", "v": ""}
_TAKE_A_WORD = ("--certificate", "--dump", "--hints", "--set-option")


class Translation(NamedTuple):
    """`seconds` limits the whole run, idle time included."""

    words: Sequence[str]
    seconds: float = inf


def translated(words: Sequence[str]) -> Translation:
    """Words without any of Z3's stay as they are. Z3 has no command, so `solve` may be left out."""
    if list(words) == ["-version"]:
        return Translation(["--version"])
    if not words or not (words[0] == "solve" or words[0].endswith(".smt2") or _is_z3s(words[0])):
        return Translation(words)
    rest = words[1:] if words[0] == "solve" else words
    own: list[str] = []
    as_z3, seconds = words[0] != "solve", inf
    for before, word in zip(["", *rest], rest, strict=False):
        if before in _TAKE_A_WORD or not _is_z3s(word):
            own.append(word)
            continue
        as_z3 = True
        name, _, value = word[1:].partition(":")
        if word[0] != "-":
            own.append(f"--set-option={word}")
        elif name == "T":
            seconds = int(value) or inf
        else:
            own += _PLAIN[name] if name in _PLAIN else filter(None, [_WITH_VALUE[name].format(value)])
    defaults = ["--as-z3", "--format=smt2", "--timeout=inf"] if as_z3 else []
    return Translation(["solve", *defaults, *own], seconds)


def _is_z3s(word: str) -> bool:
    if "=" in word and word[0] != "-":
        return re.fullmatch(r"[\w.-]+=.*", word) is not None and not os.path.exists(word)
    name, colon, value = word[1:].partition(":")
    if not word.startswith("-"):
        return False
    return name in _WITH_VALUE and (value.isdecimal() or name == "file") if colon else name in _PLAIN
