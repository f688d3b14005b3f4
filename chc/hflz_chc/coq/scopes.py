"""Short names for the formulas and values of one proof term, bound by `let` at its start."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from hflz_chc.coq.statements.document import Document, Untranslatable
from hflz_chc.coq.statements.printing import Printer
from hflz_chc.coq.statements.shapes import Assumption, binary, is_connective, negation, put
from hflz_chc.terms import INT, QUANTIFIERS, Term, free_variables, subterms, var

_SYMBOLS = {"and": "/\\", "or": "\\/", "=": "<->"}
_DEEPEST = 5500
"""With 8 MB of stack, Coq reads a term under this many `let`s."""

_DECISION = """\
(* Decisions that compute. *)
Definition dec'0 (p'0 : Prop) := {p'0} + {~ p'0}.
Definition dec'not p'0 (d'0 : dec'0 p'0) : dec'0 (~ p'0). Proof. destruct d'0; [right | left]; tauto. Defined.
Definition dec'and p'0 p'1 (d'0 : dec'0 p'0) (d'1 : dec'0 p'1) : dec'0 (p'0 /\\ p'1).
Proof. destruct d'0; [destruct d'1; [left | right] | right]; tauto. Defined.
Definition dec'or p'0 p'1 (d'0 : dec'0 p'0) (d'1 : dec'0 p'1) : dec'0 (p'0 \\/ p'1).
Proof. destruct d'0; [left | destruct d'1; [left | right]]; tauto. Defined.
Definition dec'iff p'0 p'1 (d'0 : dec'0 p'0) (d'1 : dec'0 p'1) : dec'0 (p'0 <-> p'1).
Proof. destruct d'0; destruct d'1; [left | right | right | left]; tauto. Defined.
Definition dec'true p'0 (d'0 : dec'0 p'0) : Prop := if d'0 then True else False.
Definition dec'yes p'0 (d'0 : dec'0 p'0) : dec'true p'0 d'0 -> p'0. Proof. destruct d'0; simpl; tauto. Qed.
Definition dec'stable p'0 (d'0 : dec'0 p'0) : ~ ~ p'0 -> p'0. Proof. destruct d'0; tauto. Qed.
"""


class Scope:
    """A variable that is not given gets some value, since a proof that mentions it holds for any."""

    def __init__(self, document: Document, variables: Mapping[Term, str]) -> None:
        self.document = document
        self.values = dict(variables)
        self._formulas: dict[Term, str] = {}
        self._decisions: dict[Term, str] = {}
        self._lets: dict[str, list[str]] = {letter: [] for letter in "tapd"}
        """Values come first, since Coq's time for inferring their types grows with the number of names in scope."""

    def _let(self, letter: str, text: str) -> str:
        name = f"{letter}'{len(self._lets[letter])}"
        self._lets[letter].append(f"let {name} := {text} in")
        return name

    def closed(self, text: str, depth: int = 0) -> str:
        """The text, which is nested so deep, under every `let` that it may use."""
        if depth + sum(map(len, self._lets.values())) > _DEEPEST:
            raise Untranslatable("a proof would be nested too deeply for Coq")
        return "\n  ".join([*[line for lines in self._lets.values() for line in lines], text])

    def _name_values(self, terms: Sequence[Term]) -> None:
        for each in subterms(terms, self.values, QUANTIFIERS):
            if each.op == "var":
                self.values[each] = self.document.datatypes.example(each.sort)
            elif each.op in ("ite", "store", "construct", "call") and each.args:
                self.values[each] = self._let("t", self.document.value(each, self.values))

    def value(self, term: Term) -> str:
        self._name_values([term])
        return self.document.value(term, self.values)

    def formula(self, term: Term) -> str:
        """Atomic text for it as a `Prop`."""
        if term not in self._formulas:
            if is_connective(term):
                top = binary(term)
                parts = [self.formula(each) for each in top.args]
                text = f"~ {parts[0]}" if top.op == "not" else f" {_SYMBOLS[top.op]} ".join(parts)
                self._formulas[term] = self._let("p", text)
            else:
                self._name_values(free_variables(term) if term.op in QUANTIFIERS else term.args or [term])
                self._formulas[term] = self._let("a", Printer(self.document, self.values, is_explicit=True).prop(term))
        return self._formulas[term]

    def assumed(self, assumption: Assumption) -> str:
        return self.formula(assumption[0]) if assumption[1] else f"~ {self.formula(assumption[0])}"

    def decision(self, term: Term) -> str:
        """Atomic text of type `{A} + {~ A}`, for a formula that `is_decidable`."""
        if term not in self._decisions:
            self.document.need(_DECISION)
            self._decisions[term] = self._let("d", self._decision(term))
        return self._decisions[term]

    def _decision(self, term: Term) -> str:
        args = term.args
        if is_connective(term):
            top = binary(term)
            parts = [*[self.formula(each) for each in top.args], *[self.decision(each) for each in top.args]]
            return " ".join([f"dec'{'iff' if top.op == '=' else top.op}", *parts])
        if term.op == "const":
            return "@Specif.left True (~ True) I" if term.data else "@Specif.right False (~ False) (fun h'0 => h'0)"
        if not is_decidable(term):
            raise Untranslatable("a goal with a quantifier or an equation of arrays cannot be proved by contradiction")
        if term.op in ("=", "<=") and args[0].sort is INT:
            self._name_values(args)
            left, op, right = Printer(self.document, self.values).comparison(term)
            return f"{ {'=': 'Z.eq_dec', '<=': 'Z_le_dec', '<': 'Z_lt_dec'}[op] } ({left}) ({right})"
        if term.op in ("=", "same", "below"):
            decider = "Z_le_dec" if term.op == "below" else self.document.datatypes.decider(args[0].sort)
            return f"{decider} {self.value(args[0])} {self.value(args[1])}"
        return f"Bool.bool_dec {self.value(term)} true"


def is_decidable(formula: Term) -> bool:
    return not any(
        each.op in (*QUANTIFIERS, "apply") or (each.op in ("=", "same") and each.args[0].sort.kind == "Array")
        for each in subterms([formula])
    )


def stable(formula: Term) -> Term:
    """A formula that can be proved by contradiction: this one if it can be decided, and else its double negation."""
    return formula if formula.op == "not" or is_decidable(formula) else negation(negation(formula))


class Fact(NamedTuple):
    """The assumptions contradict each other: `proof` gives text that takes a proof of each, and yields `False`."""

    assumptions: tuple[Assumption, ...]
    proof: Callable[[Scope], str]


def known(formula: Term, proof: str) -> Fact:
    return Fact(((formula, False),), lambda scope: f"(fun n'0 : ~ {scope.formula(formula)} => n'0 {proof})")


def denied(formula: Term, proof: str) -> Fact:
    """The proof is of the formula's negation."""
    return Fact(((formula, True),), lambda _: proof)


class Theorem(NamedTuple):
    """A lemma of the document, or a hypothesis: the formula holds for all values of the variables."""

    name: str
    variables: Sequence[Term]
    formula: Term

    @staticmethod
    def added(document: Document, name: str, formula: Term, names: Mapping[Term, str], proof: str) -> "Theorem":
        """The `proof` is a term over the variables."""
        name, introduced = document.fresh(name), (f"intros {' '.join(names.values())}. " if names else "")
        document.add(
            f"Lemma {name} :\n  {closure(document, formula, names)}.\nProof. {introduced}exact ({proof}). Qed."
        )
        return Theorem(name, list(names), formula)

    def at(self, values: Mapping[Term, Term]) -> Fact:
        """A variable that has no value stays."""

        def proof(scope: Scope) -> str:
            applied = " ".join([self.name, *[scope.value(values.get(each, each)) for each in self.variables]])
            return known(claim, f"({applied})").proof(scope)

        claim = put(self.formula, values)
        return Fact(((claim, False),), proof)


def closure(document: Document, formula: Term, names: Mapping[Term, str]) -> str:
    return document.closed(names, document.prop(formula, names))


def contradiction(document: Document, assumptions: Sequence[Assumption], names: Mapping[Term, str]) -> str:
    """The statement that the assumptions contradict each other for all values of the named terms."""
    texts = [document.prop(each, names) if sign else f"~ ({document.prop(each, names)})" for each, sign in assumptions]
    return document.closed(names, " -> ".join([*texts, "False"]))


def instance(shape: Callable[..., Sequence[Assumption]], args: Sequence[Term], tactic: str) -> Fact:
    """The assumptions of this shape contradict each other whatever the arguments are, and the tactic shows it.

    It finds the arguments as `v'0`, `v'1`, ... and the assumptions as `h'0`, `h'1`, ...
    """

    def proof(scope: Scope) -> str:
        holes = {var(f"v'{i}", each.sort): f"v'{i}" for i, each in enumerate(args)}
        general = shape(*holes)
        introduced = " ".join([*holes.values(), *[f"h'{i}" for i in range(len(general))]])
        statement = contradiction(scope.document, general, holes)
        name = scope.document.auxiliary(statement, f"intros {introduced}; {tactic}")
        return " ".join([name, *[scope.value(each) for each in args]])

    return Fact(tuple(shape(*args)), proof)
