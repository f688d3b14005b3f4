"""Print terms, models and clauses as standard SMT-LIB.

`rename` turns a name that the user chose into a token, and must give different tokens to different names.
"""

from collections.abc import Iterable, Mapping

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.evidence import parameters
from hflz_chc.smtlib.layout import Layout
from hflz_chc.smtlib.spelling import DistinctSpelling, Rename, ScriptSpelling, Spelling
from hflz_chc.smtlib.symbols import symbol, variable_name
from hflz_chc.terms import TRUE, Predicate, Sort, Term, datatype_groups, subterms, var
from hflz_chc.terms.folds import fold, fold_definition

__all__ = [
    "print_clauses",
    "print_definition",
    "print_fact",
    "print_folds",
    "print_numberings",
    "print_recursive",
    "print_sort",
    "print_term",
    "print_variable",
    "sorts_in",
    "symbol",
]


def print_sort(sort: Sort, rename: Rename = symbol) -> str:
    return Spelling(rename).sort(sort)


def print_variable(variable: Term, rename: Rename = symbol) -> str:
    """The token by which to declare a free variable of `print_term`."""
    return rename(variable_name(variable))


def print_term(term: Term, rename: Rename = symbol, variables: Iterable[Term] = ()) -> str:
    """Constructors carry their sort, as in `(as nil List)`, since other names in scope are unknown here.

    So do free variables that share a name with another, in `term` or among the further `variables` in scope.
    """
    layout = Layout(Spelling(rename), [term], others=variables)
    return layout.close(layout.text(term))


def print_fact(term: Term, sorts: Iterable[Sort]) -> str:
    """A term for a person to read, in a problem that has these `sorts`."""
    layout = Layout(ScriptSpelling(sorts), [term])
    return layout.close(layout.text(term))


def print_definition(predicate: Predicate, body: Term, sorts: Iterable[Sort] = ()) -> str:
    """A `define-fun` over `parameters(predicate)`, in a problem that also has these `sorts`."""
    spelling = ScriptSpelling([*sorts, *predicate.sorts, *[term.sort for term in subterms([body])]])
    layout = Layout(spelling, [body], parameters(predicate))
    head = f"{spelling.predicate(predicate)} {layout.binders} {spelling.sort(body.sort)}"
    return f"(define-fun {head} {layout.close(layout.text(body))})"


def print_folds(terms: Iterable[Term], sorts: Iterable[Sort] = ()) -> list[str]:
    """The command that defines the folds in `terms`, if there are any."""
    definitions: dict[Term, Term] = {}
    pending = list(terms)
    while pending:
        for part in subterms([pending.pop()]):
            if part.op == "fold" and (head := fold(part.data, var("x", part.args[0].sort))) not in definitions:
                definitions[head] = fold_definition(part.data, head.args[0])
                pending.append(definitions[head])
    return print_recursive(definitions, ScriptSpelling([*sorts, *[head.args[0].sort for head in definitions]]))


def print_recursive(equations: Mapping[Term, Term], spelling: Spelling) -> list[str]:
    """The command that gives each fold or call, on distinct variables, its body. Without any there is none."""
    heads, bodies = [], []
    for head, body in equations.items():
        name = symbol(head.data.name(head.args[0].sort)) if head.op == "fold" else spelling.function(head.function)
        # The layout renames a parameter where it would hide a selector or a constructor.
        layout = Layout(spelling, [body], head.args)
        heads.append(f"({name} {layout.binders} {spelling.sort(head.sort)})")
        bodies.append(layout.close(layout.text(body)))
    return [f"(define-funs-rec ({' '.join(heads)}) ({' '.join(bodies)}))"] if heads else []


def print_numberings(terms: Iterable[Term]) -> list[str]:
    """The declarations of the functions by which `terms` number the values of uninterpreted sorts, if they do."""
    used = [
        part.sort if part.op == "construct" else part.args[0].sort
        for part in subterms(terms)
        if part.op in ("construct", "field", "fold")
    ]
    spelling, lines = ScriptSpelling(()), []
    for sort in [sort for group in datatype_groups(used) for sort in group if sort.is_opaque]:
        name, constructor = spelling.sort(sort), sort.constructors[0].name
        value, number = spelling.constructor(sort, constructor), spelling.selector(sort, constructor, 0)
        lines.append(f"(declare-fun {value} (Int) {name}) (declare-fun {number} ({name}) Int) ; inverse to each other")
    return lines


def sorts_in(clause_set: ClauseSet) -> list[Sort]:
    """The sorts of the predicates' arguments, of every subterm, and of every bound variable."""
    sorts = [sort for predicate in clause_set.predicates for sort in predicate.sorts]
    for term in subterms(part for clause in clause_set.clauses for part in (*clause.atoms, clause.constraint)):
        sorts += [bound.sort for bound in term.data] if term.op in ("forall", "exists") else [term.sort]
    return list(dict.fromkeys(sorts))


def print_clauses(clause_set: ClauseSet) -> str:
    """A script in the CHC-COMP format. Names change only where they clash or cannot be written."""
    groups = datatype_groups(sorts_in(clause_set))
    spelling = DistinctSpelling(sort for group in groups for sort in group)
    # Predicates choose their names first, since a model refers to them.
    declarations = [
        f"(declare-fun {spelling.predicate(predicate)} ({' '.join(map(spelling.sort, predicate.sorts))}) Bool)"
        for predicate in clause_set.predicates
    ]
    datatypes = [spelling.datatypes(group) for group in groups]
    assertions = [f"(assert {_clause(clause, spelling)})" for clause in clause_set.clauses] or ["(assert true)"]
    return "\n".join(["(set-logic HORN)", *datatypes, *declarations, *assertions, "(check-sat)", ""])


def _clause(clause: Clause, spelling: Spelling) -> str:
    constraint, variables = clause.constraint, clause.variables()
    conditions = constraint.args if constraint.op == "and" else () if constraint is TRUE else (constraint,)
    layout = Layout(spelling, [*clause.atoms, *conditions], variables)
    premises = [layout.text(premise) for premise in (*clause.body, *conditions)] or ["true"]
    body = premises[0] if len(premises) == 1 else f"(and {' '.join(premises)})"
    implication = layout.close(f"(=> {body} {'false' if clause.head is None else layout.text(clause.head)})")
    return f"(forall {layout.binders} {implication})" if variables else implication
