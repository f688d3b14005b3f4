"""Who competes: configurations of hflz, well-known solvers, and any other command."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from typing import NamedTuple

from hflz.bench.problems import Problem, extension
from hflz.bench.results import Limits
from hflz.bench.scripts import track
from hflz_chc.support.source import InputError

BEST = "virtual best"


class Preset(NamedTuple):
    """A solver for Horn clauses that takes a file as its last argument.

    `options` are those it had in CHC-COMP. It `lacks` the theories of the tracks that start so.
    """

    program: str
    version_option: str = "--version"
    options: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()


PRESETS = {
    "z3": Preset("z3"),
    "golem": Preset("golem", options=("{track}",), lacks=("ADT", "BV")),
    "eldarica": Preset("eld", "-h", ("-portfolio",)),
    "hoice": Preset("hoice"),
}

_GOLEM_TRACKS = {
    "LIA-Lin": "--logic=QF_LIA --engine=imc,pdkind,spacer,split-tpa",
    "LRA-Lin": "--logic=QF_LRA --engine=imc,kind,pdkind,split-tpa",
    "LIA": "--logic=QF_LIA --engine=spacer,pa",
    "LIA-Lin-Arrays": "--logic=QF_ALIA --engine=bmc,kind",
}
"""From the benchmark definitions of CHC-COMP 2026. Golem entered no other track."""


class Contestant(NamedTuple):
    """`words` start with `hflz`, a preset or a program."""

    name: str
    words: tuple[str, ...]

    @property
    def is_hflz(self) -> bool:
        return self.words[0] == "hflz"

    @property
    def preset(self) -> Preset | None:
        return PRESETS.get(self.words[0])

    def takes(self, problem: Problem) -> bool:
        return self.preset is None or extension(problem.path) == ".smt2"

    def lacks_theory_of(self, content: bytes) -> bool:
        return bool(self.preset and self.preset.lacks and track(content).startswith(self.preset.lacks))

    def program(self) -> str:
        """Where it is on this machine. z3 lies beside hflz even if that folder is not on the path."""
        name = self.preset.program if self.preset else os.path.expanduser(self.words[0])
        found = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")]))
        if found is None:
            raise InputError(f"cannot find the program '{name}' for the contestant {self.name}")
        return found

    def command(self, file: str, content: bytes, ask: str, limits: Limits) -> list[str]:
        values = {"file": file, "timeout": f"{limits.timeout:g}", "cores": limits.cores, "memory": limits.memory}
        words = []
        for word in self.words[1:]:
            if word == "{ask}":
                words += shlex.split(ask)
            elif word == "{track}" and self.words[0] == "golem":
                words += _GOLEM_TRACKS.get(track(content), "").split()
            else:
                words.append(re.sub(r"\{(\w+)\}", lambda found: str(values.get(found[1], found[0])), word))
        if not any("{file}" in word for word in self.words):
            words.append(file)
        if not self.is_hflz:
            return [self.program(), *words]
        # hflz limits each of its processes. With half for each, a greedy worker loses before the whole run does.
        settings = [f"--timeout={limits.timeout}", f"--jobs={limits.cores}", f"--memory={(limits.memory + 1) // 2}"]
        return [sys.executable, "-P", "-m", "hflz", *shlex.split(ask), *settings, *words]


def parse_contestants(texts: Sequence[str]) -> list[Contestant]:
    by_name: dict[str, Contestant] = {}
    for text in texts:
        for contestant in _parse(text):
            if by_name.setdefault(contestant.name, contestant) != contestant:
                raise InputError(f"two contestants are called '{contestant.name}'")
    return list(by_name.values())


def _parse(text: str) -> list[Contestant]:
    name, has_command, command = text.partition("=")
    if has_command:
        try:
            words = shlex.split(command)
        except ValueError as error:
            raise InputError(f"cannot split the command of '{name}' into words: {str(error).lower()}") from error
        if not words or name.strip() in ("", BEST):
            raise InputError(f"expected NAME=COMMAND with a name other than '{BEST}', not '{text}'")
        return [Contestant(name.strip(), tuple(words))]
    if text in ("race", "hflz"):
        return [Contestant(text, ("hflz",))]
    if text in PRESETS:
        return [Contestant(text, (text, *PRESETS[text].options))]
    return [Contestant(each, ("hflz", "--backend", each)) for each in _backends(text)]


def _backends(text: str) -> list[str]:
    from hflz.backends.catalog import BUILT_IN, plug_ins

    engines = {name: backend.engines for name, backend in {**BUILT_IN, **plug_ins()}.items()}
    if text == "backends":
        return list(engines)
    engines["testing"] = ()
    for choice in text.split(","):
        name, _, engine = choice.partition(":")
        if name not in engines:
            known = ", ".join(["race", "backends", *engines, *PRESETS])
            raise InputError(f"there is no contestant '{name}'; choose from {known}, or write NAME=COMMAND")
        if engine and engine not in engines[name]:
            known = ", ".join(filter(None, engines[name])) or "none"
            raise InputError(f"the back end {name} has no engine '{engine}'; it has {known}")
    return [text]
