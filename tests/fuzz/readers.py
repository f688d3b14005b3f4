"""Each reader as a function of a text. It may return, or raise a located `InputError`; anything else is a fault."""

import io
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from hflz.bench.command import bench
from hflz.bench.problems import collect
from hflz.certificate import file
from hflz.explanation.hints import read_claims
from hflz.frontend import Goals
from hflz.frontend.loading import frontend_for, load
from hflz.frontend.options import FLAG
from hflz.frontend.programs import signatures_of
from hflz.frontend.scripts import clauses_of
from hflz.support.inputs import read
from hflz.syntax.dialect import dialect_of
from hflz.syntax.printer import print_system
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.smtlib.printer import print_clauses
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import InputError, Source

from . import seeds
from .mutations import Mutator, bracketed, ocaml_nodes

_ABOUT_THE_WHOLE_FILE = ("has no spec", "lists no problem", "holds no result", "automaton", "is labelled both")


class Reader(NamedTuple):
    """`more_seeds` are for a long run: they take time to make, or change whenever a test does."""

    run: Callable[[Source], None]
    seeds: Callable[[], list[str]]
    more_seeds: Callable[[], list[str]] = list
    spans: Callable = bracketed

    def mutator(self, texts):
        return Mutator(texts, self.spans)

    def accepts(self, data: bytes) -> bool:
        try:
            self.run(Source.decode("input", data))
        except InputError as error:
            assert "error: " in str(error)
            assert error.line or any(each in error.message for each in _ABOUT_THE_WHOLE_FILE), f"no place: {error}"
            return False
        except (Rejected, Undecided):
            return False
        return True


def encoded(text):
    return Source("", text).encode()


@cache
def _frontend(format):
    return frontend_for(Source("", ""), format, None)


def _problem(format, source):
    """What the host does before it starts a worker, and what a certificate states."""
    dialect_of(source.text)
    _frontend(format).recognises(source.text)
    options = {flag: FLAG for flag in ("termination", "overflow") if source.text.startswith(f"(*{flag}*)")}
    with unlimited():
        goal = load(_frontend(format), source, options if format == "ocaml" else {})
        if format == "model":
            goal.parts({})
        if isinstance(goal, Goals):
            goal = goal.whole()
        goal.info()
        goal.checks()
        for view in goal.views():
            signatures_of(goal, view)
            _read_back("hes", print_system(view.system, keep_names=True), format not in ("ocaml", "model"))
        if (clauses := clauses_of(goal)) is not None:
            _read_back("smt2", print_clauses(clauses), bool(clauses.clauses))


def _read_back(format, text, wanted):
    try:
        if wanted:
            load(_frontend(format), Source("printed", text), {})
    except InputError as error:
        raise AssertionError(f"what was printed cannot be read: {error}") from None


@cache
def _goal(path, question=()):
    source = read(seeds.ROOT / path)
    frontend = frontend_for(source, None, None)
    return source, frontend.name, load(frontend, source, dict(question))


@cache
def _problems():
    paths = [*seeds.ROOT.glob("examples/**/*.*"), *seeds.STORED.iterdir()]
    return {str(path.relative_to(seeds.ROOT)) for path in paths if path.suffix in (".ml", ".hes", ".smt2", ".model")}


def _split(source):
    """The first line names the problem that the rest is about."""
    path, _, text = source.text.partition("\n")
    if path not in _problems():
        raise source.error(0, "there is no such example")
    return path, text


def _hints(source):
    path, text = _split(source)
    with unlimited():
        if not isinstance(goal := _goal(path)[2], Goals):
            read_claims(Source("hints", text), goal)


def _certificate(source):
    path, text = _split(source)
    certificate = file.parse(text)
    with unlimited():
        try:
            problem = read(seeds.ROOT / path)
            certificate = file.upgraded(certificate, problem, frontend_for(problem, None, None))
            problem, language, goal = _goal(path, tuple(certificate["question"].items()))
        except InputError as error:
            raise Rejected(error.message) from error
        check = file.check_parts if isinstance(goal, Goals) else file.check_certificate
        check(problem, language, goal, certificate)


@cache
def _folder():
    folder = tempfile.TemporaryDirectory()
    for name in "mult.smt2", "everyday/backoff-1.ml", "everyday/backoff-2.ml":
        (path := Path(folder.name, name)).parent.mkdir(exist_ok=True)
        path.touch()
    return folder


def _saved(name, source):
    (path := Path(_folder().name, name)).write_bytes(source.encode())
    return str(path)


def _results(source):
    path = _saved("results.jsonl", source)
    bench(["report", path, "--problems", "--csv", "-", "--markdown", "-", "--latex", "-"], io.StringIO(), io.StringIO())


def _listing(name, source):
    collect([_saved(name, source)])


def _formulas(dialect):
    texts = [*seeds.files("examples/*.hes", "tests/certificate/version-1/*.hes"), *seeds.blocks("formulas.md", "hes")]
    return [text for text in texts if dialect_of(text) == dialect]


def _formula_reader(dialect, *shapes):
    def more():
        return [shape.format(text) for text in seeds.strings_in("tests/syntax/*.py") for shape in shapes]

    return Reader(partial(_problem, dialect), partial(_formulas, dialect), more)


def _more_clauses():
    opening = "(declare-fun P (Int) Bool) (declare-fun Q (Int Int) Bool)\n"
    shapes = "{}", opening + "{}", opening + "(assert (forall ((x Int) (y Int)) {}))"
    texts = seeds.strings_in("tests/smtlib/*.py", "tests/horn/*.py", "tests/clauses/test_theories.py")
    return [shape.format(text) for text in texts if "(" in text for shape in shapes]


def _more_models():
    texts = seeds.strings_in("tests/systems/test_*.py")
    return [start + text.replace("$", "") for text in texts for start in ("", "var x: 0..3 action a do x := any\n")]


READERS = {
    "ocaml": Reader(
        partial(_problem, "ocaml"),
        seeds.programs,
        lambda: [text for text in seeds.strings_in("tests/ocaml/test_*.py") if "let " in text],
        ocaml_nodes,
    ),
    "hes": _formula_reader("hes", "%HES\n{}", "%HES\nS =v {}."),
    "homusat": _formula_reader("homusat", "%HES\n{}"),
    "muclp": _formula_reader("muclp", "{}"),
    "smt2": Reader(
        partial(_problem, "smt2"),
        partial(seeds.files, "examples/*.smt2", "tests/certificate/version-1/*.smt2", "tests/horn/reports/*.smt2"),
        _more_clauses,
    ),
    "dimacs": Reader(partial(_problem, "dimacs"), lambda: [seeds.CNF], partial(seeds.strings_in, "tests/*/*dimacs.py")),
    "model": Reader(
        partial(_problem, "model"),
        lambda: [
            *seeds.files("examples/systems/*.model"),
            *seeds.blocks("systems.md", "model"),
            *seeds.blocks("model-language.md", "model"),
        ],
        _more_models,
    ),
    "hints": Reader(_hints, lambda: seeds.HINTS),
    "certificate": Reader(_certificate, seeds.stored_certificates, seeds.model_certificates),
    "results": Reader(_results, lambda: [seeds.first_lines("tests/bench/version-1.jsonl", count) for count in (1, 3)]),
    "manifest": Reader(partial(_listing, "list.tsv"), lambda: [seeds.first_lines("benchmarks/manifest.tsv", 3)]),
    "task": Reader(partial(_listing, "task.yml"), lambda: [seeds.TASK]),
}
