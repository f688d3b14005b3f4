"""Write the problems behind the scaling figures, with a manifest for `hflz bench`.

    python benchmarks/scaling.py DIR [--shapes SHAPE ...] [--sizes N ...]
    hflz bench DIR --timeout 60

Each OCaml program is safe and has that many functions. Each pure formula is valid and has that many equations.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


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


def tower(size: int) -> list[str]:
    """Each equation applies the next one twice."""
    steps = [f"F{i} f x =v F{i + 1} (F{i + 1} f) x." for i in range(size)]
    return ["%HES", r"S =v F0 (\x. x) true.", *steps, f"F{size} f x =v f (f x)."]


def continuations(size: int) -> list[str]:
    """Each equation wraps a continuation that takes a function."""
    steps = [rf"F{i} k =v F{i + 1} (\g. k (\x. g x))." for i in range(size)]
    return ["%HES", r"S =v F0 (\g. g true).", *steps, rf"F{size} k =v k (\x. x)."]


def ring(size: int) -> list[str]:
    """A ring of μ inside a ν passes a function around."""
    steps = [rf"F{i} f =_\mu f (<b>S) \lor <a>(F{(i + 1) % size} f);" for i in range(size)]
    return ["%HES", r"S =_\nu F0 (\lambda x. x);", *steps, "%LTS", "p a -> q. q a -> p. q b -> p."]


def neighbours(size: int) -> list[str]:
    """Each μ inside a ν calls the one before it and the one after it."""
    steps = [rf"F{i} =_\mu <a>F{i - 1} \lor <b>F{i + 1};" for i in range(1, size)]
    first, last = r"F0 =_\mu <c>\true \lor <b>F1;", rf"F{size} =_\mu S;"
    return ["%HES", r"S =_\nu <c>S \land F0;", *steps, first, last, "%LTS", "p a -> q. q a -> p. p c -> p. p b -> r."]


class Family(NamedTuple):
    shapes: list[Callable[[int], list[str]]]
    extension: str
    verdict: str
    sizes: list[int]


FAMILIES = [
    Family([chain, branches, recursive, entries], "ml", "safe", [100, 1000]),
    Family([tower, continuations, ring, neighbours], "hes", "valid", [1600, 16000]),
]


def main() -> None:
    shapes = {shape.__name__: (shape, family) for family in FAMILIES for shape in family.shapes}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--shapes", nargs="+", choices=list(shapes), default=list(shapes))
    parser.add_argument("--sizes", nargs="+", type=int, metavar="N", help="(default: two for each shape)")
    options = parser.parse_args()
    if options.sizes and min(options.sizes) < 1:
        parser.error("a size must be positive")
    manifest = ["suite\tname\texpected"]
    for suite in options.shapes:
        shape, family = shapes[suite]
        (options.folder / suite).mkdir(parents=True, exist_ok=True)
        for size in options.sizes or family.sizes:
            name = f"{size}.{family.extension}"
            (options.folder / suite / name).write_text("\n".join(shape(size)) + "\n")
            manifest.append(f"{suite}\t{name}\t{family.verdict}")
    (options.folder / "manifest.tsv").write_text("\n".join(manifest) + "\n")


if __name__ == "__main__":
    main()
