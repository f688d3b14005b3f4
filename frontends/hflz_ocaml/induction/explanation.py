"""A proof by induction as OCaml: the functions that the program does not name, and the lemmas. It is fit for hints."""

from collections.abc import Iterator, Sequence

from hflz_chc.evidence.proofs import Lemma, Proof
from hflz_chc.support.graphs import reachable
from hflz_chc.terms import BOOL, INT, Names, Sort, Term, and_, conjuncts, free_variables, implies, not_, subterms
from hflz_chc.terms.conjectures import call_graph, called, groups, needed
from hflz_ocaml.induction.printing import Printer
from hflz_ocaml.induction.translation.conjectures import Translation
from hflz_ocaml.ir.predefined import CLOSURES, MIXED
from hflz_ocaml.lowering.flows import within

_LONGEST = 400
"""Of a term as a tree."""


def explain(translation: Translation, proof: Proof, termination: bool) -> list[str]:
    story = _Story(translation, proof)
    if termination:
        return list(story.rankings())
    lemmas = [each for each in proof.lemmas if each.measure]
    if not lemmas:
        return ["# The proof only unfolds definitions."]
    return ["# Lemmas, each proved by induction:", *story.lemmas(lemmas)]


class _Story:
    def __init__(self, translation: Translation, proof: Proof) -> None:
        self._translation, self._proof = translation, proof
        own = {each.function: each for each in self._proof.definitions}
        self._definitions = {**translation.conjecture.definitions, **own}
        self._spellings = {function: each.spelling for function, each in translation.origins.items() if each.spelling}
        taken = Names(["lemma", *[each.split()[0] for each in self._spellings.values()]])
        functions = dict.fromkeys([*self._definitions, *translation.origins])
        self._names = {each: taken.fresh(_identifier(each.name)) for each in functions if each not in self._spellings}
        self._printer = Printer(translation.theory.datatypes, self._spellings, self._names)

    def lemmas(self, lemmas: Sequence[Lemma]) -> Iterator[str]:
        pairs = [_readable(each.formula) for each in lemmas]
        yield from self._auxiliaries([formula for formula, _ in pairs])
        for shown, omitted in pairs:
            parameters, formula = self._printer.parameters(free_variables(shown), shown)
            text = self._printer.assertion(formula) if shown.size <= _LONGEST else "..."
            remark = f"  (* with {omitted} more, about parts of these values *)" if omitted else ""
            yield self._marked(f"let lemma {parameters} = {text}{remark}", [shown])

    def rankings(self) -> Iterator[str]:
        origins, admissions = self._translation.origins, self._proof.admissions
        tests = [each for each in admissions if each in origins and origins[each].is_termination]
        yield "At each recursive call these rankings fall; a datatype value falls to a part of itself:"
        for function in tests:
            measure, domain, _ = admissions[function]
            parts = ", ".join([self._printer.text(each) for each in measure])
            where = f", where {self._printer.text(domain)}" if domain.args else ""
            name = origins[function].name.removesuffix("_ends")
            yield f"  {name}: " + (f"({parts}), lexicographically" if measure[1:] else parts) + where
        used = [term for each in tests for term in (*admissions[each].measure, admissions[each].domain)]
        yield from [line.removeprefix("# ") for line in self._auxiliaries(used)]

    def _auxiliaries(self, formulas: Sequence[Term]) -> Iterator[str]:
        unnamed = {function: each for function, each in self._definitions.items() if function not in self._spellings}
        for group in groups(needed(unnamed, formulas)):
            for function in group:
                _, variables, body = unnamed[function]
                parameters, written = self._printer.parameters(variables, body)
                text = self._printer.text(written) if body.size <= _LONGEST else "..."
                keyword = "let rec" if function is group[0] else "and"
                yield self._marked(f"{keyword} {self._names[function]} {parameters} = {text}", [unnamed[function].head])

    def _marked(self, line: str, roots: Sequence[Term]) -> str:
        """What OCaml could not read is a comment."""
        unnamed = {function: each for function, each in self._definitions.items() if function not in self._spellings}
        functions = reachable(call_graph(unnamed), called(roots))
        bodies = [unnamed[each].body for each in functions if each in unnamed]
        is_known = functions <= self._definitions.keys() and all(each.size <= _LONGEST for each in (*roots, *bodies))
        sorts = {part.sort for part in subterms([*roots, *bodies])}
        return line if is_known and all(map(self._is_writable, sorts)) else f"# {line}"

    def _is_writable(self, sort: Sort) -> bool:
        """Characters and strings are printed as numbers."""
        if (type := self._translation.theory.datatypes.types.get(sort)) is None:
            return sort in (INT, BOOL)
        return all(
            not (
                part.declaration.hidden
                or part.declaration.is_open
                or part.declaration is MIXED
                or part.name == CLOSURES
            )
            if part.declaration
            else part.name in ("int", "bool", "*")
            for part in within([type])
        )


def _readable(formula: Term) -> tuple[Term, int]:
    """Of a long conclusion, only the conjuncts about whole values; and the number of the others."""
    *premises, denied = conjuncts(not_(formula)) if formula.op == "or" else [not_(formula)]
    claims = conjuncts(not_(denied))
    plain = [each for each in claims if all(part.op not in ("field", "is") for part in subterms([each]))]
    return (implies(and_(premises), and_(plain)), len(claims) - len(plain)) if plain and claims[3:] else (formula, 0)


def _identifier(name: str) -> str:
    plain = "".join([each if each.isascii() and each.isalnum() else "_" for each in name]).strip("_").lower()
    return plain if plain[:1].isalpha() else f"f{plain}"
