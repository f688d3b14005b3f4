"""Time `hflz audit` on large code. With the defaults it takes under three minutes on two idle cores.

    python benchmarks/audit_speed.py [cold] [growth] [limits] [--lines N] [--keep FOLDER]

`cold` audits a dune project, and again after edits. Its code is all distinct: the sources of installed libraries,
modules of the standard library, and the programs here. `growth` compares a tenth of that size with ten copies of it,
which share nothing in an audit. Both stop after the same rounds, so that the time limit does not hide the growth.
`limits` shows whether libraries that are too large for the time limit get their report within it.
"""

import argparse
import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from speed import HFLZ, PATIENT, PYTHON, Cost, heading, measure, row

HERE = Path(__file__).resolve().parent
PARTS = """stdlib:queue,stack stringext duration everyday base64 ptmap domain-name macaddr hex csv programs
    stdlib:list,arg ipaddr classic gmap uri stdlib:set,genlex,stream sexplib0 cstruct re"""
"""A package, a folder here, or modules of the standard library. A project takes the first that fit."""
EDITS = {
    "a function that gets decided": ("a / Array.length a", "a / Array.length a + 1"),
    "one whose caller stays open": ("ref 0 in", "ref 1 in"),
}
LIMITS = {"lwt": 12, "base": 35}
FIRST_ROUNDS = """from hflz.cli import run
from hflz_ocaml.audit import rounds
rounds.ROUNDS = rounds.ROUNDS[:4]
run()"""
EDITED = """let total a =
  let sum = ref 0 in
  for i = 0 to Array.length a - 1 do sum := !sum + a.(i) done;
  !sum

let mean a = total a / Array.length a

let share a i = if i < 0 || i >= Array.length a || total a = 0 then None else Some (100 * a.(i) / total a)
"""


class Part(NamedTuple):
    name: str
    files: Sequence[Path]
    libraries: Sequence[str] = ()

    @property
    def lines(self) -> int:
        return sum(len(each.read_bytes().splitlines()) for each in self.files if each.suffix == ".ml")


def output_of(*words: str) -> str:
    return subprocess.run(words, capture_output=True, text=True, check=False).stdout.strip()


def parts() -> Iterator[Part]:
    """Those that are installed."""
    for name in PARTS.split():
        if name.startswith("stdlib:"):
            folder, modules = Path(output_of("ocamlc", "-where")), name.removeprefix("stdlib:").split(",")
            files = [file for each in modules for file in folder.glob(f"{each}.ml*")]
            yield Part(f"standard_{modules[0]}", files)
        elif (HERE / name).is_dir():
            yield Part(name, [each for each in sorted((HERE / name).glob("*.ml")) if is_module(each)])
        elif package := output_of("ocamlfind", "query", name):
            files = [each for each in sorted(Path(package).glob("*.ml*")) if not each.stem.endswith("__")]
            yield Part(name, files, output_of("ocamlfind", "query", "-r", "-p-format", name).split()[:-1])


def is_module(script: Path) -> bool:
    """A library neither runs a `main` nor has events."""
    return not re.search(r"^let (\(\)|_) =|\bevent\b|^;;", script.read_text(), re.MULTILINE)


def chosen(lines: int) -> list[Part]:
    found: list[Part] = []
    for part in parts():
        if 0 < part.lines <= 1.05 * lines - sum(each.lines for each in found):
            found.append(part)
    return found


def build(folder: Path, own: Sequence[Part]) -> Path:
    """Each part is a library. One more module is there to be edited."""
    shutil.rmtree(folder, ignore_errors=True)
    for number, part in zip(count(), [*own, Part("edited", [])]):
        name = f"{part.name.replace('-', '_')}_{number}"
        (folder / name).mkdir(parents=True)
        (folder / name / "dune").write_text(
            f"(library (name {name}) (flags -w -a) (libraries {' '.join(part.libraries)}))\n"
        )
        for file in part.files:
            stem = name if file.stem == part.name.replace("-", "_") else file.stem.replace("-", "_")
            shutil.copyfile(file, folder / name / f"{stem}{file.suffix}")
    (folder / name / "totals.ml").write_text(EDITED)
    (folder / "dune-project").write_text("(lang dune 2.9)\n")
    compile_trees(folder)
    return folder / name / "totals.ml"


def compile_trees(folder: Path) -> None:
    subprocess.run(["dune", "build", "@check", "--root", ".", "--no-print-directory"], cwd=folder, check=True)


def audit(title: str, path: Path, *options: object, hflz: Sequence[str] = HFLZ) -> Cost:
    """Prints a row."""
    with tempfile.NamedTemporaryFile() as output:
        command = [*hflz, "audit", path, "--json", *options]
        cost = measure(["sh", "-c", f'"$@" > "{output.name}"; [ $? != 2 ]', "sh", *command], 1)
        report = json.load(output)
    at_risk = [each for each in report["functions"] if each["checks"] or each["status"] == "skipped"]
    decided = sum(each["status"] == "decided" for each in at_risk)
    findings = {(x["file"], x["line"], x["col"]) for each in at_risk for x in each["raises"] if x["finding"]}
    times = f"{cost.wall:.1f} s", f"{cost.cpu:.1f} s", f"{cost.megabytes:.0f} MB"
    row(title, report["lines"], *times, f"{decided} of {len(at_risk)}", len(findings))
    return cost


def cold(folder: Path, lines: int) -> None:
    edited = build(project := folder / "distinct", chosen(lines))
    cache = "--cache", project / "_cache"
    audit("From cold", project, *cache)

    def edit(old: str, new: str) -> None:
        edited.write_text(edited.read_text().replace(old, new))
        compile_trees(project)

    for title, change in EDITS.items():
        edit(*change)
        audit(f"After an edit of {title}", project, *cache)
    largest = max(project.glob("*/*.ml"), key=lambda each: each.stat().st_size)
    largest.write_text(largest.read_text().replace("ref 0 in", "ref 1 in", 1))
    compile_trees(project)
    audit(f"After an edit in the largest file, `{largest.name}`", project, *cache)
    audit("The edited file alone, from cold", edited, *cache)
    edit("a + 1", "a + 2")
    audit("That file after an edit", edited, *cache)


def growth(folder: Path, lines: int) -> None:
    small, hflz = chosen(lines // 10), [*PYTHON, FIRST_ROUNDS]
    build(folder / "tenth", small)
    build(folder / "copies", small * 10)
    one = audit("The first four rounds on a tenth", folder / "tenth", "--no-cache", *PATIENT, hflz=hflz)
    ten = audit("On ten copies of that", folder / "copies", "--no-cache", *PATIENT, hflz=hflz)
    row("Growth", "", *[f"× {large / little:.1f}" for little, large in zip(one, ten, strict=True)], "", "")


def limits(folder: Path, lines: int) -> None:
    for name, seconds in LIMITS.items():
        if package := output_of("ocamlfind", "query", name):
            audit(f"`{name}` within {seconds} s", Path(package), "--no-cache", "--timeout", seconds)


def main() -> None:
    tables = {"cold": cold, "growth": growth, "limits": limits}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help="cold, growth or limits; by default all")
    parser.add_argument("--lines", type=int, default=10_000)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="build the projects here, and leave them")
    options = parser.parse_args()
    heading("Run", "Lines", "Wall", "CPU", "Largest process", "Decided", "Findings")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.tables or tables:
            tables[name]((options.keep or Path(folder)).resolve(), options.lines)


if __name__ == "__main__":
    main()
