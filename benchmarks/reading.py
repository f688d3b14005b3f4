"""Measures how fast large files of clauses are read and preprocessed, and in how much memory.

python benchmarks/reading.py                # generated files of 5 MB
python benchmarks/reading.py --megabytes 20
python benchmarks/reading.py FILE...
"""

import argparse
import gc
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from hflz_chc.engines import solving
from hflz_chc.smtlib.reader import read_script
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Source

_WIDTH = 60
_RECORDS = """(declare-datatypes ((|struct Cell| 0)) (((cell (amount Int) (owner Int)))))
(declare-datatypes ((Table 0)) (((table (cells (Array Int |struct Cell|)) (length Int)))))
"""


def narrow(step: int) -> tuple[str, str]:
    """A sort list and a clause, from `p{step}` to the next. Here nearly every term is new."""
    body = f"(and (p{step} x y) (< x {step + 100}) (= z (+ x {step % 7})))"
    return "Int Int", f"(forall ((x Int) (y Int) (z Int)) (=> {body} (p{step + 1} z (+ y 1))))"


def wide(step: int) -> tuple[str, str]:
    """A statement of a program with many variables, which copies all but one."""
    old, new = [f"A{i}" for i in range(_WIDTH)], [f"B{i}" for i in range(_WIDTH)]
    values = [*old]
    values[step % _WIDTH] = f"(bvadd {old[step * 7 % _WIDTH]} (_ bv{step} 32))"
    binders = " ".join(f"({each} (_ BitVec 32))" for each in old + new)
    equations = "\n      ".join(f"(= {name} {value})" for name, value in zip(new, values, strict=True))
    rule = f"(=> (and (p{step} {' '.join(old)})\n      {equations})\n    (p{step + 1} {' '.join(new)}))"
    return " ".join(["(_ BitVec 32)"] * _WIDTH), f"(forall ({binders})\n  {rule})"


def records(step: int) -> tuple[str, str]:
    """Writes to an array of records, with the range of each value that is read."""
    binders = " ".join(f"(T{i} Table) (C{i} |struct Cell|)" for i in range(9))
    writes = [
        f"(= C{i} (select (cells T{i}) {(step + i) % 50})) (>= (amount C{i}) 0) (<= (amount C{i}) {2**256 - 1})\n"
        f"      (= T{i + 1} (table (store (cells T{i}) {i} (cell (+ (amount C{i}) {step % 90}) E)) (length T{i})))"
        for i in range(8)
    ]
    body = "\n      ".join([f"(p{step} E T0)", *writes])
    return "Int Table", f"(forall ((E Int) {binders})\n  (=> (and {body})\n    (p{step + 1} E T8)))"


def script(shape: Callable[[int], tuple[str, str]], size: int) -> Iterator[str]:
    """A loop through as many predicates as fill `size` characters."""
    sorts, clauses = shape(0)[0], list[str]()
    for step in count():
        clauses.append(f"(assert {shape(step)[1]})\n")
        if (size := size - len(clauses[-1]) - len(sorts) - len("(declare-fun p00000 () Bool)")) < 0:
            break
    yield "(set-logic HORN)\n" + _RECORDS * (shape is records)
    yield from (f"(declare-fun p{step} ({sorts}) Bool)\n" for step in range(len(clauses) + 1))
    yield from clauses
    each = sorts.replace("(_ BitVec 32)", "Word").split()
    binders = " ".join(f"(x{i} {sort})" for i, sort in enumerate(each)).replace("Word", "(_ BitVec 32)")
    first, last = [f"(p{step} {' '.join(f'x{i}' for i in range(len(each)))})" for step in (0, len(clauses))]
    for rule in first, f"(=> {last} {first})", f"(=> {last} false)":
        yield f"(assert (forall ({binders}) {rule}))\n"
    yield "(check-sat)\n"


def generate(path: Path, shape: Callable[[int], tuple[str, str]], size: int) -> None:
    path.write_text("".join(script(shape, size)))


def measure(path: Path) -> None:
    """Memory is what the peak of the process grows by, the text included. The host too runs without the collector."""
    gc.disable()
    size, start, before = path.stat().st_size, time.process_time(), _peak()
    with unlimited():
        clauses = read_script(Source.decode(path.name, path.read_bytes())).clauses
        read, memory = time.process_time(), _peak() - before
        solving.prepare(clauses, "spacer")
    figures = size / 1e6, size / 1e6 / (read - start), memory / size, time.process_time() - read
    print(f"| {path.stem} | {' | '.join(f'{each:.1f}' for each in figures)} |", flush=True)


def _peak() -> int:
    """In bytes, on Linux."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def _apart(work: Callable[..., None], *args: object) -> None:
    process = multiprocessing.get_context("fork").Process(target=work, args=args)
    process.start()
    process.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--megabytes", type=float, default=5)
    options = parser.parse_args()
    print(
        "| File | MB | Read, MB a CPU second | Memory, × the file | Preprocessing, s |\n|---|---|---|---|---|",
        flush=True,
    )
    for path in options.files:
        _apart(measure, path)
    with tempfile.TemporaryDirectory() as folder:
        for shape in () if options.files else (wide, records, narrow):
            _apart(generate, path := Path(folder, f"{shape.__name__}.smt2"), shape, int(options.megabytes * 1e6))
            _apart(measure, path)


if __name__ == "__main__":
    main()
