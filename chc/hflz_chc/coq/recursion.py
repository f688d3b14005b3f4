"""Definitions whose recursion lowers a measure, but does not take an argument apart.

A recursive call that does not lower the measure gets some fixed value. So the definition needs no proof of
termination, and its equation has that test at each recursive call. See NOTE(admission).
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce

from hflz_chc.certificate.descent import falls
from hflz_chc.coq.functions import Functions
from hflz_chc.coq.lemmas import inductive
from hflz_chc.coq.orders import numeric, principle
from hflz_chc.coq.scopes import Theorem
from hflz_chc.coq.statements.clauses import wrapped
from hflz_chc.coq.statements.document import Document, Untranslatable
from hflz_chc.coq.statements.shapes import junction, negation, put, same, with_args
from hflz_chc.evidence.proofs import Admission, Measure
from hflz_chc.support.graphs import components
from hflz_chc.terms import Function, Term, subterms, var
from hflz_chc.terms.conjectures import Definition, Definitions, called
from hflz_chc.terms.term import node

_RECURSION = """\
(* Recursion along a well-founded order. *)
Definition rec'0 (b'0 b'1 : Set) (l'0 : b'0 -> b'0 -> bool) (w'0 : well_founded (fun u'0 v'0 => l'0 u'0 v'0 = true))
    (d'0 : b'1) (f'0 : (b'0 -> b'1) -> b'0 -> b'1) : b'0 -> b'1 :=
  Wf.Fix w'0 (fun _ => b'1) (fun v'0 r'0 =>
    f'0 (fun u'0 => match Bool.bool_dec (l'0 u'0 v'0) true with Specif.left h'0 => r'0 u'0 h'0 | _ => d'0 end) v'0).
Lemma rec'equation b'0 b'1 l'0 w'0 d'0 f'0 :
  (forall g'0 g'1 v'0, (forall u'0, g'0 u'0 = g'1 u'0) -> f'0 g'0 v'0 = f'0 g'1 v'0) -> forall v'0,
  rec'0 b'0 b'1 l'0 w'0 d'0 f'0 v'0 =
  f'0 (fun u'0 => if l'0 u'0 v'0 then rec'0 b'0 b'1 l'0 w'0 d'0 f'0 u'0 else d'0) v'0.
Proof.
  intros h'0 v'0. unfold rec'0 at 1. rewrite Wf.Fix_eq; intros; apply h'0; intros u'0.
  - destruct (Bool.bool_dec (l'0 u'0 v'0) true) as [h'1 | h'1].
    + rewrite h'1. reflexivity.
    + apply Bool.not_true_is_false in h'1. rewrite h'1. reflexivity.
  - destruct (Bool.bool_dec _ true); auto.
Qed.
#[local] Strategy 100 [rec'0].
"""


def define_all(
    document: Document,
    functions: Functions,
    definitions: Definitions,
    admissions: Mapping[Function, Admission],
    *,
    computes: bool = False,
) -> None:
    """Each group comes after the functions that it and its measures call. Coq evaluates them only if it `computes`."""
    functions.declare(definitions)
    measures = {each: admissions[each].measure if each in admissions else () for each in definitions}
    for group in components({each: called([definitions[each].body, *measures[each]]) for each in definitions}):
        if not functions.structural(group):
            if len(group) > 1 or not measures[group[0]]:
                raise Untranslatable(f"the recursion of {group[0].name} has no translation to Coq")
            functions.equations[group[0]] = _define(
                document, definitions[group[0]], numeric(measures[group[0]]), computes
            )
        if len(group) == 1 and any(each.kind == "Array" for each in group[0].sorts):
            with suppress(Untranslatable):
                _prove_extensional(document, functions, definitions[group[0]], measures[group[0]])


def _prove_extensional(document: Document, functions: Functions, definition: Definition, measure: Measure) -> None:
    function, formal, body = definition
    copies = {each: var(f"other!{i}", each.sort) for i, each in enumerate(formal)}
    heads = [definition.head, put(definition.head, copies)]
    differs = junction("and", [negation(same(*heads)), *[same(*pair) for pair in copies.items()]])
    inner = [each.args for each in subterms([body]) if each.op == "call" and each.function == function]
    variables = [*formal, *copies.values()]
    hypotheses = [dict(zip(variables, [*args, *[put(x, copies) for x in args]], strict=True)) for args in inner]
    facts, name = [functions.unfolding(each) for each in heads], f"{document.symbols[function]}_extensional"
    theorem = inductive(document, name, negation(differs), facts, measure, hypotheses)
    document.extensionality[function] = theorem


def _guarded(definition: Definition, measure: Sequence[Term], default: Term) -> Term:
    """The body, with the test of descent at each recursive call."""
    function, formal, body = definition
    order, news, olds = _falls(len(measure))
    done: dict[Term, Term] = {}
    for each in subterms([body]):
        done[each] = new = with_args(each, [done[arg] for arg in each.args]) if each.args else each
        if each.op == "call" and each.function == function:
            later = [put(part, dict(zip(formal, new.args, strict=True))) for part in measure]
            test = put(order, dict(zip([*news, *olds], [*later, *measure], strict=True)))
            done[each] = node("ite", each.sort, (test, new, default))
    return done[body]


def _define(document: Document, definition: Definition, measure: Sequence[Term], computes: bool) -> Theorem:
    """The recursion is over the tuple of the arguments."""
    function, formal, body = definition
    names = {each: f"y'{i}" for i, each in enumerate(formal)}
    name, result = document.symbols[function], document.sort(function.result)
    sorts, binders, args = list(map(document.sort, function.sorts)), document.binders(names), " ".join(names.values())
    product, example = f"({' * '.join(sorts)})%type", document.datatypes.example(function.result)
    together = reduce(lambda left, right: f"({left}, {right})", names.values())
    apart = f"fun x'0 : {product} => let " + ("'" if len(names) > 1 else "") + f"{together} := x'0 in"
    step = document.fresh(f"{name}_step")
    head = f"{step} ({name} : {' -> '.join([*sorts, result])}) {binders} : {result}"
    document.add(f"Definition {head} :=\n{wrapped(document.value(body, names, is_bare=True))}.")
    order = _order(document, len(measure))
    measures = " ".join([product, *[f"({apart} {document.value(each, names)})" for each in measure]])
    functional = f"(fun g'0 => {apart} {step} (fun {args} => g'0 {together}) {args})"
    founded = f"(Wf.Acc_intro_generator 32 ({order} {measures}))" if computes else f"({order} {measures})"
    parts = f"{product} {result} ({order}'test {measures}) {founded} {example} {functional}"
    document.need(_RECURSION)
    text = wrapped(f"rec'0 {parts} {together}")
    document.add(f"Definition {name} {binders} : {result} :=\n{text}.\n#[local] Strategy expand [{name}].")
    default = var("default'0", function.result)
    guarded, names = _guarded(definition, measure, default), {**names, default: example}
    claim, lemma = same(definition.head, guarded), document.fresh(f"{name}_guarded")
    opened = reduce(lambda left, _: f"[{left} ?]", sorts[1:], "?")
    proof = (
        f"intros {args}. assert (e'0 : {name} {args} = {document.value(guarded, names)}).\n"
        f"{{ refine (rec'equation {parts} _ {together}).\n"
        f"intros g'0 g'1 {opened} h'0. cbv beta iota zeta delta [{step}]. rewrite !h'0. reflexivity. }}\n"
        + ("intros. rewrite e'0. reflexivity." if function.result.kind == "Array" else "exact e'0.")
    )
    text = wrapped(f"forall {binders}, {document.prop(claim, names)}")
    document.add(f"Lemma {lemma} :\n{text}.\nProof.\n{wrapped(proof)}\nQed.")
    return Theorem(lemma, formal, claim)


def _falls(length: int) -> tuple[Term, list[Term], list[Term]]:
    """The test that a measure falls, and its variables for after and before."""
    news, olds = [[var(f"{letter}{i}") for i in range(length)] for letter in "uv"]
    return falls(tuple(news), tuple(olds)), news, olds


def _order(document: Document, length: int) -> str:
    """A lemma that the test is well founded. Its name with `'test` is that of the test."""
    (order, news, olds), name = _falls(length), f"order'{length}"
    texts = {each: f"(m'{i} {each.name[0]}'0)" for group in (news, olds) for i, each in enumerate(group)}
    measures, induction = " ".join(f"m'{i}" for i in range(length)), principle(document, 1, length)
    binders = f"(b'0 : Set) ({measures} : b'0 -> Z)"
    document.need(
        f"Definition {name}'test {binders} (u'0 v'0 : b'0) : bool := {document.value(order, texts)}.\n"
        f"Lemma {name} {binders} : well_founded (fun u'0 v'0 => {name}'test b'0 {measures} u'0 v'0 = true).\nProof.\n"
        f"  refine ({induction} b'0 (Acc _) {measures} _). intros v'0 h'0. constructor. intros u'0 h'1.\n"
        f"  apply h'0. unfold {name}'test in h'1. lia.\nQed."
    )
    return name
