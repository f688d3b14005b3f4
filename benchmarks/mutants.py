"""Plant off-by-one and dropped-guard mutants in OCaml modules, and test the audit's proofs against real runs.

    python benchmarks/mutants.py --count 200 $(ocamlc -where)/{array,buffer,bytes}.ml $(ocamlfind query hex)/hex.ml

A random client, compiled by the real OCaml, calls each mutant. If it meets a failure that the original does not have,
the mutant is audited. A fault is a failure that the audit has ruled out. The exit status is 1 after a fault.
A proof that assumes no earlier undefined behaviour is counted apart, if the audit has a witness of such behaviour
in a function that is not marked unsafe.
"""

import argparse
import re
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from random_client import client

import hflz
from hflz.support.inputs import problem
from hflz_chc.support.limits import unlimited
from hflz_ocaml.audit.verdicts.sites import NOTHING_UNDEFINED
from hflz_ocaml.audit.verdicts.subject import read_subject

MUTATIONS = [
    (r" < ", " <= "),
    (r" <= ", " < "),
    (r" > ", " >= "),
    (r" >= ", " > "),
    (r" [-+] 1\b", ""),
    (r" < 0\b", " < -1"),
    (r"\bto (?=[\w. ]+ do\b)", "to 1 + "),
    (r"(?<=\bif )[\w.]+ (<|>|<=|>=|=) [\w. +-]+(?= \|\|)", "false"),
    (r"(?<=\|\| )[\w.]+ (<|>|<=|>=|=) [\w. +-]+?(?= \|\|| then|$)", "false"),
    (r"(?<=\bif )[\w.]+ (<|>|<=|>=|<>) [\w. +-]+(?= &&)", "true"),
    (r"(?<=\bif )[\w.]+ (<|>|<=|>=|=) [\w. +-]+?(?= then)", "false"),
]
_UNDEFINED, _ASSUMED_AWAY = "witnessed as undefined behaviour", "proved only until undefined behaviour"
_SECONDS_TO_RUN = 2
_BYTES_TO_RUN = 1 << 30


class Failure(NamedTuple):
    """The `line` is 0 if it arose in another file. The message of an `Invalid_argument` begins with `word`."""

    function: str
    exception: str
    line: int
    word: str


class Module:
    """A copy of a library's file, under the name `Subject`."""

    def __init__(self, path: Path, folder: Path) -> None:
        self.path, self.text, self._folder = path, path.read_text("latin-1"), folder
        self._compiler = ["ocamlfind", "ocamlc", "-g", "-w", "-a"]
        if (path.parent / "META").exists():
            self._compiler += ["-package", path.parent.name]
        for aliases in path.parent.glob("*__.cmi"):
            self._compiler += ["-open", aliases.stem.capitalize()]
        self._write(folder / "typed", "subject.mli", interface := path.with_suffix(".mli").read_text("latin-1"))
        self._write(folder / "run", "subject.mli", _checked(interface))
        with unlimited():
            exports = read_subject(problem(self._typed(self.text))).reading.exports
        types = {_inner(name): each.type for name, each in exports.items() if not each.applications}
        self._write(folder / "run", "client.ml", client(types, self.text))

    def _write(self, folder: Path, name: str, text: str) -> None:
        """Also compiles it."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "latin-1")
        subprocess.run([*self._compiler, "-bin-annot", "-c", name], cwd=folder, check=True)

    def _typed(self, text: str) -> Path:
        self._write(self._folder / "typed", "subject.ml", text)
        return self._folder / "typed" / "subject.cmt"

    def failures(self, text: str) -> set[Failure]:
        """A crash or a loop ends the run early."""
        folder = self._folder / "run"
        self._write(folder, "subject.ml", _checked(text))
        subprocess.run([*self._compiler, "-linkpkg", "subject.cmo", "client.cmo"], cwd=folder, check=True)
        with open(folder / "output", "w+", encoding="latin-1") as output:
            subprocess.run("./a.out", cwd=folder, stdout=output, stderr=subprocess.DEVNULL, preexec_fn=_limit)
            output.seek(0)
            rows = re.findall(r"^raised (\S+) \S*?(\w+) (\d+) (.*)", output.read(), re.MULTILINE)
        return {Failure(name, exception, int(line), word) for name, exception, line, word in rows}

    def audit(self, text: str, timeout: float) -> dict[str, Any]:
        result = hflz.audit(self._typed(text), timeout=timeout, cache=self._folder / "cache")
        return {_inner(each["name"]): each for each in result.details["functions"]}

    def mutants(self, random: Random) -> Iterator[tuple[str, str]]:
        """Each with a description, in a random order."""
        code = re.sub(r"\(\*.*?\*\)", lambda comment: "#" * len(comment[0]), self.text, flags=re.DOTALL)
        places = [(found, new) for old, new in MUTATIONS for found in re.finditer(old, code, re.MULTILINE)]
        for found, new in random.sample(places, len(places)):
            before, after = self.text[: found.start()], self.text[found.end() :]
            line = before.count("\n") + 1
            yield f"{self.path}:{line}: `{found[0].strip()}` becomes `{new.strip()}`", before + new + after


def _inner(name: str) -> str:
    return name.removeprefix("Subject.")


def _checked(text: str) -> str:
    """With checked accesses for unchecked ones, so that a real run shows where they are out of range."""
    text = re.sub(r'"%(\w+)_unsafe_([gs]et)"', r'"%\1_safe_\2"', text)
    return re.sub(r"\b(Array|Bytes|String|B|S)\.unsafe_(?=[gs]et\b)", r"\1.", text)


def _limit() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (_SECONDS_TO_RUN, _SECONDS_TO_RUN))
    resource.setrlimit(resource.RLIMIT_AS, (_BYTES_TO_RUN, _BYTES_TO_RUN))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _varies(entry: dict[str, Any], text: str) -> bool:
    """Whether the site is an `invalid_arg` of a computed message. Its witness shows only one of those."""
    lines = text.split("\n")[entry["line"] - 1 :] if entry["deliberate"] else []
    return bool(re.match(r'invalid_arg\s+[^\s"]', "\n".join(lines)[entry["col"] - 1 :]))


def judged(failure: Failure, function: dict[str, Any], text: str) -> str:
    """What the audit said about a failure of a real run."""
    entries = [each for each in function["raises"] if each["exception"].split(".")[-1] == failure.exception]
    entries = [each for each in entries if failure.line in (0, each["line"])]
    entries = [each for each in entries if failure.word in (each["outcome"] or failure.word) or _varies(each, text)]
    # An unchecked access has become a checked one, or else C code has raised something on its line.
    strays = [each for each in function.get("undefined", []) if failure.word == "index" or failure.line == each["line"]]
    for verdict, own in ("witnessed", entries), (_UNDEFINED, strays):
        if any(each["witness"] and not each["huge"] for each in own):
            return verdict
    if function["status"] == "skipped" or any(each["open"] for each in entries + strays + function.get("opaque", [])):
        return "open"
    return "FAULT"


def outcome(title: str, failures: set[Failure], functions: dict[str, Any], text: str) -> str:
    said = {each: judged(each, functions[each.function], text) for each in sorted(failures)}
    strays = [x for each in functions.values() if not each["caveat"] for x in each.get("undefined", ())]
    has_strayed = any(each["witness"] and not each["huge"] for each in strays)
    for failure in [each for each in said if said[each] == "FAULT"]:
        if has_strayed and NOTHING_UNDEFINED in functions[failure.function]["assumes"]:
            said[failure] = _ASSUMED_AWAY
        print(f"{said[failure]}: {title}: {failure}", flush=True)
    return next((each for each in ("FAULT", _ASSUMED_AWAY, "witnessed", _UNDEFINED) if each in said.values()), "open")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path, help=".ml files of installed libraries, each with an .mli")
    parser.add_argument("--count", type=int, default=200, help="mutants, spread evenly over the files")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--timeout", type=float, default=10, help="seconds for each audit")
    options = parser.parse_args()
    counts, random, faulty_originals = Counter[str](), Random(options.seed), 0
    with tempfile.TemporaryDirectory() as folder:
        known: dict[Module, set[Failure]] = {}
        for number, path in enumerate(options.files):
            module = Module(path, Path(folder, str(number)))
            known[module] = module.failures(module.text)
            functions = module.audit(module.text, options.timeout)
            faulty_originals += outcome(str(path), known[module], functions, module.text) == "FAULT"
        turns = zip_longest(*[[(module, *each) for each in module.mutants(random)] for module in known])
        for module, title, text in [each for turn in turns for each in turn if each]:
            if counts.total() == options.count:
                break
            with suppress(subprocess.CalledProcessError):  # The mutant does not compile.
                new = module.failures(text) - known[module]
                result = outcome(title, new, module.audit(text, options.timeout), text) if new else "no new failure"
                counts[result] += 1
                print(f"{result}: {title}", flush=True)
    print(f"{counts.total()} mutants: " + ", ".join(f"{count} {result}" for result, count in counts.most_common()))
    return int(bool(counts["FAULT"] or faulty_originals))


if __name__ == "__main__":
    sys.exit(main())
