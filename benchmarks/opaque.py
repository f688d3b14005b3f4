"""Count the functions of compiled OCaml code that contain something opaque, as `hflz info` does, and list the causes.

    python benchmarks/opaque.py --stdlib $(ocamlfind query re base lwt)

A folder stands for all `.cmt` files below it. The `ocamlc` on the PATH must be the one that wrote them.
The exit status is 1 if a file could not be read.
"""

import argparse
import subprocess
import sys
from collections import Counter
from pathlib import Path

from hflz.support.inputs import problem
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import InputError
from hflz_ocaml.ir.places import Places
from hflz_ocaml.readers.choice import begin
from hflz_ocaml.readers.counts import Lack, lacks_by_function


def standard_library() -> list[Path]:
    """Its folder also holds units of the toplevel and the profiler."""
    folder = Path(subprocess.check_output(["ocamlc", "-where"], text=True).strip())
    return sorted([*folder.glob("std*.cmt"), *folder.glob("camlinternal*.cmt")])


def functions_of(file: Path) -> list[set[Lack]]:
    source = problem(str(file))
    with unlimited():
        return lacks_by_function(begin(source, None)(Places(source), False))


def causes(function: set[Lack]) -> set[str]:
    return {lack.what for lack in function if not lack.is_external}


def summary(functions: list[set[Lack]]) -> str:
    opaque = sum(bool(causes(each)) for each in functions)
    external = sum(any(lack.is_external for lack in each) for each in functions)
    share = opaque / max(len(functions), 1)
    return f"{len(functions)} functions, {opaque} with something opaque ({share:.1%}), {external} with C externals"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="*", type=Path, help=".cmt files, or folders")
    parser.add_argument("--stdlib", action="store_true", help="also read the standard library")
    parser.add_argument("--causes", type=int, default=20, metavar="N", help="list the N most frequent causes")
    options = parser.parse_args()
    groups = {"the standard library": standard_library()} if options.stdlib else {}
    groups |= {str(path): sorted(path.rglob("*.cmt")) if path.is_dir() else [path] for path in options.paths}
    if not groups:
        parser.error("give a path or --stdlib")
    everything: list[set[Lack]] = []
    unread = 0
    for name, files in groups.items():
        functions = []
        for file in files:
            try:
                functions += functions_of(file)
            except InputError as error:
                print(error, file=sys.stderr)
                unread += 1
        print(f"{name}: {len(files)} files, {summary(functions)}", flush=True)
        everything += functions
    print(f"in all: {summary(everything)}; {unread} files not read")
    for what, count in Counter(what for each in everything for what in sorted(causes(each))).most_common(
        options.causes
    ):
        print(f"{count:6} {what}")
    return 1 if unread else 0


if __name__ == "__main__":
    sys.exit(main())
