"""Spacer, Z3's solver for Horn clauses."""

from collections.abc import Iterator

from hflz_chc.clauses import ClauseSet
from hflz_chc.evidence import Fact, Model, Trace, Undecided, parameters
from hflz_chc.smt.context import Settings, context, vector
from hflz_chc.smt.library import Handle, Z3Exception, kinds, z3
from hflz_chc.smt.readback import arguments, operator, read
from hflz_chc.terms import FALSE, INT, REAL, TRUE, Names, Predicate, and_, apply

# Z3's own transformations give wrong or quantified models, and proofs about other clauses than ours.
_PLAIN: Settings = {
    "engine": "spacer",
    "xform.slice": False,
    "xform.inline_linear": False,
    "xform.inline_eager": False,
    "xform.subsumption_checker": False,
}


def run_spacer(problem: ClauseSet, settings: Settings) -> Model | Trace:
    if settings.get("spacer.expand_bnd") and {INT, REAL} <= {part.sort for part in problem.subterms()}:
        # Z3 would try each numeral of the clauses in the bounds on integers, and stop at the first fraction.
        settings = {**settings, "spacer.expand_bnd": False}
    handle = context().handle
    engine = z3.Z3_mk_fixedpoint(handle)
    z3.Z3_fixedpoint_inc_ref(handle, engine)
    error = apply(Predicate(Names(each.name for each in problem.predicates).fresh("error"), ()), ())
    try:
        # Before Z3 5.0, only the context takes a limit on Spacer's effort.
        z3.Z3_update_param_value(handle, "rlimit", str(settings.get("rlimit", 0)))
        own = {name: value for name, value in settings.items() if name != "rlimit"}
        z3.Z3_fixedpoint_set_params(handle, engine, context().params({**_PLAIN, **own}))
        for predicate in (*problem.predicates, error.predicate):
            z3.Z3_fixedpoint_register_relation(handle, engine, context().relation(predicate))
        for clause in problem.clauses:
            premise = context().ast(and_([*clause.body, clause.constraint]))
            rule = z3.Z3_mk_implies(handle, premise, context().ast(clause.head or error))
            if variables := clause.variables():
                bound = vector([context().ast(variable) for variable in variables])
                rule = z3.Z3_mk_forall_const(handle, 0, *bound, 0, None, rule)
            z3.Z3_fixedpoint_add_rule(handle, engine, rule, z3.Z3_mk_string_symbol(handle, ""))
        reached = z3.Z3_fixedpoint_query(handle, engine, context().ast(error))
        if reached == kinds.Z3_L_UNDEF:
            raise Undecided(f"Spacer gave up: {z3.Z3_fixedpoint_get_reason_unknown(handle, engine)}")
        answer = z3.Z3_fixedpoint_get_answer(handle, engine)
        return _trace(answer, problem) if reached == kinds.Z3_L_TRUE else _model(answer, problem)
    except Z3Exception as failure:
        raise Undecided(f"Spacer stopped: {str(failure).splitlines()[0][:100]}") from failure
    finally:
        z3.Z3_update_param_value(handle, "rlimit", "0")
        z3.Z3_fixedpoint_dec_ref(handle, engine)


def definitions_in(answer: Handle) -> Iterator[tuple[Handle, Handle]]:
    """The two sides of each conjunct of an answer, which is `∀xs. P(xs) = definition`."""
    handle = context().handle
    for entry in arguments(answer) if operator(answer) == kinds.Z3_OP_AND else [answer]:
        if z3.Z3_get_ast_kind(handle, entry) == kinds.Z3_QUANTIFIER_AST:
            entry = z3.Z3_get_quantifier_body(handle, entry)
        match operator(entry):
            case kinds.Z3_OP_EQ | kinds.Z3_OP_IFF:
                head, body = arguments(entry)
                yield head, body
            case kinds.Z3_OP_NOT:
                yield arguments(entry)[0], context().ast(FALSE)
            case _:
                yield entry, context().ast(TRUE)


def _model(answer: Handle, problem: ClauseSet) -> Model:
    handle = context().handle
    definitions = dict.fromkeys(problem.predicates, FALSE)
    for head, body in definitions_in(answer):
        predicate = _predicate(head)
        if predicate in definitions:
            indices = [z3.Z3_get_index_value(handle, arg) for arg in arguments(head)]
            by_index = dict(zip(indices, parameters(predicate), strict=True))
            definitions[predicate] = read(body, [by_index[i] for i in range(len(indices))])
    return Model(definitions)


def _predicate(ast: Handle) -> Predicate | None:
    if operator(ast) != kinds.Z3_OP_UNINTERPRETED:
        return None
    return context().known_predicates.get(z3.Z3_get_app_decl(context().handle, ast).value)


def _trace(proof: Handle, problem: ClauseSet) -> Trace:
    """Collect the ground conclusions of the proof's hyper-resolution steps."""
    facts: list[Fact] = []
    predicates = set(problem.predicates)
    done: dict[int, list[int]] = {}

    def conclusions(step: Handle) -> list[int]:
        if step.value not in done:
            *premises, conclusion = arguments(step)
            found = [fact for premise in premises for fact in conclusions(premise)]
            if operator(step) == kinds.Z3_OP_PR_HYPER_RESOLVE and _predicate(conclusion) in predicates:
                facts.append(Fact(read(conclusion), tuple(found)))
                found = [len(facts) - 1]
            done[step.value] = found
        return done[step.value]

    last = Fact(None, tuple(conclusions(proof)))
    return Trace([*facts, last])
