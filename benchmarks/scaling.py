"""Time `hflz verify` on safe programs of many small functions, each with an assertion.

python benchmarks/scaling.py [--sizes 100 1000] [--keep DIRECTORY] [SHAPE ...]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path


def _counters(size: int) -> list[str]:
    return [
        f"let rec f{i} x = if x <= 0 then {i} else (let r = f{i} (x - 1) in assert (r >= {i}); r + 1)"
        for i in range(size)
    ]


def _main(size: int) -> str:
    return "let main x =\n  " + ";\n  ".join(f"assert (f{i} x >= {i})" for i in range(size))


def chain(size: int) -> list[str]:
    """Each function calls the one before it."""
    calls = [f"let f{i} x = assert (x >= 0); f{i - 1} (x + 1)" for i in range(1, size)]
    return ["let f0 x = assert (x >= 0); x + 1", *calls, f"let main x = if x >= 0 then assert (f{size - 1} x > x)"]


def branches(size: int) -> list[str]:
    """`main` calls functions with branches, one after the other."""
    functions = [
        f"let f{i} x = let r = if x > {i} then x else {2 * i} - x in assert (r >= x); if r > {i} then r else r + 1"
        for i in range(size)
    ]
    return [*functions, _main(size)]


def recursive(size: int) -> list[str]:
    """`main` calls recursive functions, one after the other."""
    return [*_counters(size), _main(size)]


def entries(size: int) -> list[str]:
    """There is no `main`, so each recursive function is an entry point."""
    return _counters(size)


SHAPES: dict[str, Callable[[int], list[str]]] = {each.__name__: each for each in (chain, branches, recursive, entries)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES), metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--sizes", nargs="+", type=int, default=[100, 1000])
    parser.add_argument("--keep", type=Path, help="write the programs to this directory")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        directory = options.keep or Path(scratch)
        directory.mkdir(parents=True, exist_ok=True)
        for shape in options.shapes:
            for size in options.sizes:
                path = directory / f"{shape}{size}.ml"
                path.write_text("\n".join(SHAPES[shape](size)) + "\n")
                start = time.monotonic()
                done = subprocess.run([sys.executable, "-m", "hflz", "verify", path], capture_output=True, text=True)
                verdict = (done.stdout or done.stderr).partition("\n")[0]
                print(f"{shape:10} {size:6} {verdict:8} {time.monotonic() - start:6.1f} s", flush=True)


if __name__ == "__main__":
    main()
