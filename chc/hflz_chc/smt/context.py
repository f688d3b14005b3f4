"""The process's Z3 context, and terms on their way into it."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from threading import Thread

from hflz_chc.smt.library import Handle, Pointer, z3
from hflz_chc.smtlib.layout import Layout
from hflz_chc.smtlib.spelling import NumberedSpelling
from hflz_chc.terms import BOOL, INT, QUANTIFIERS, REAL, Predicate, Sort, Term, datatype_groups, subterms, var
from hflz_chc.terms.arithmetic import equated
from hflz_chc.terms.term import node

Settings = Mapping[str, bool | int | str]

_MOST_EXPRESSIONS = 100_000
"""About 50 MB, with the terms that they keep alive."""

_FIXED: dict[str, Callable[..., Handle]] = {
    "not": z3.Z3_mk_not,
    "ite": z3.Z3_mk_ite,
    "=": z3.Z3_mk_eq,
    "<=": z3.Z3_mk_le,
    "<": z3.Z3_mk_lt,
    "div": z3.Z3_mk_div,
    "/": z3.Z3_mk_div,
    "mod": z3.Z3_mk_mod,
    "to_real": z3.Z3_mk_int2real,
    "to_int": z3.Z3_mk_real2int,
    "select": z3.Z3_mk_select,
    "store": z3.Z3_mk_store,
}
_VARIADIC: dict[str, Callable[..., Handle]] = {
    "and": z3.Z3_mk_and,
    "or": z3.Z3_mk_or,
    "+": z3.Z3_mk_add,
    "*": z3.Z3_mk_mul,
}


def vector(asts: Sequence[Handle]) -> tuple[int, object]:
    """A length and a C array, as the API takes them."""
    return len(asts), (Pointer * len(asts))(*asts)


class Context:
    """Z3 sees none of the user's names, so they cannot clash with each other or with its own.

    It keeps every expression, so no handle can dangle while it lives. See `borrow` for how it ends.
    """

    def __init__(self) -> None:
        config = z3.Z3_mk_config()
        self.handle = z3.Z3_mk_context(config)
        z3.Z3_del_config(config)
        z3.Z3_set_error_handler(self.handle, None)  # Z3's own would end the process.
        self._asts: dict[Term, Handle] = {}
        self._sorts = {
            BOOL: z3.Z3_mk_bool_sort(self.handle),
            INT: z3.Z3_mk_int_sort(self.handle),
            REAL: z3.Z3_mk_real_sort(self.handle),
        }
        self._relations: dict[Predicate, Handle] = {}
        self._operators: dict[object, Handle] = {}
        self._parser: Handle = None
        self._declared: set[Sort] = set()
        self._spelling = NumberedSpelling()
        self._count = 0
        self.borrowers = 0
        self._params: Handle = None
        # What reading back needs, by the address of Z3's object or by the alias of a name.
        self.known_sorts = {handle.value: sort for sort, handle in self._sorts.items()}
        self.known_leaves: dict[int, Term] = {}
        self.known_predicates: dict[int, Predicate] = {}
        self.known_names = self._spelling.originals

    @property
    def is_full(self) -> bool:
        return len(self._asts) > _MOST_EXPRESSIONS

    def params(self, settings: Settings) -> Handle:
        """They last until the next call. Whatever takes them makes a copy."""
        if self._params is not None:
            z3.Z3_params_dec_ref(self.handle, self._params)
        params = self._params = z3.Z3_mk_params(self.handle)
        z3.Z3_params_inc_ref(self.handle, params)
        for key, value in settings.items():
            symbol = z3.Z3_mk_string_symbol(self.handle, key)
            if isinstance(value, bool):
                z3.Z3_params_set_bool(self.handle, params, symbol, value)
            elif isinstance(value, int):
                z3.Z3_params_set_uint(self.handle, params, symbol, value)
            else:
                z3.Z3_params_set_symbol(self.handle, params, symbol, z3.Z3_mk_string_symbol(self.handle, value))
        return params

    def sort(self, sort: Sort) -> Handle:
        if sort not in self._sorts:
            hole = var("hole", sort)
            handle = self._sorts[sort] = z3.Z3_get_sort(self.handle, self._parse([sort], [hole], hole))
            self.known_sorts[handle.value] = sort
            for inner in (*sort.args, *[field for each in sort.constructors for _, field in each.fields]):
                self.sort(inner)
        return self._sorts[sort]

    def relation(self, predicate: Predicate) -> Handle:
        if predicate not in self._relations:
            domain = vector([self.sort(sort) for sort in predicate.sorts])
            handle = z3.Z3_mk_func_decl(self.handle, self._symbol("p"), *domain, self._sorts[BOOL])
            self._relations[predicate] = handle
            self.known_predicates[handle.value] = predicate
        return self._relations[predicate]

    def ast(self, term: Term) -> Handle:
        asts = self._asts
        if term not in asts:
            for part in subterms([term], skip=asts):
                asts[part] = self._build(part, [asts[arg] for arg in part.args])
        return asts[term]

    def _build(self, term: Term, args: list[Handle]) -> Handle:
        op, context = term.op, self.handle
        if op == "=" and (sides := equated(term)):
            # Given `x = y`, Z3 merges the two and spares its simplex a row.
            return z3.Z3_mk_eq(context, *[self._asts[each] for each in sides])
        if op in _FIXED:
            return _FIXED[op](context, *args)
        if op in _VARIADIC:
            return _VARIADIC[op](context, *vector(args))
        if op == "var":
            handle = z3.Z3_mk_const(context, self._symbol("v"), self.sort(term.sort))
            self.known_leaves[handle.value] = term
            return handle
        if op == "const" and term.sort is BOOL:
            return z3.Z3_mk_true(context) if term.data else z3.Z3_mk_false(context)
        if op == "const":
            return z3.Z3_mk_numeral(context, str(term.data), self.sort(term.sort))
        if op == "const-array":
            self.sort(term.sort)
            return z3.Z3_mk_const_array(context, self.sort(term.sort.args[0]), args[0])
        if op in QUANTIFIERS:
            bound = vector([self.ast(variable) for variable in term.data])
            return z3.Z3_mk_quantifier_const(context, op == "forall", 1, *bound, 0, None, args[0])
        declaration = self.relation(term.predicate) if op == "apply" else self._operator(term)
        return z3.Z3_mk_app(context, declaration, *vector(args))

    def _operator(self, term: Term) -> Handle:
        """Z3's parser finds each bit-vector and datatype operator from a sample. Folds and calls are opaque."""
        sorts = (term.sort, *[arg.sort for arg in term.args])
        key = (term.op, term.data, sorts)
        if key not in self._operators and term.op in ("fold", "call"):
            domain = vector([self.sort(sort) for sort in sorts[1:]])
            self._operators[key] = z3.Z3_mk_func_decl(self.handle, self._symbol("f"), *domain, self.sort(term.sort))
        if key not in self._operators:
            for sort in sorts:
                self.sort(sort)
            holes = tuple(var(f"hole{i}", arg.sort) for i, arg in enumerate(term.args))
            sample = node(term.op, term.sort, holes, term.data)
            self._operators[key] = z3.Z3_get_app_decl(self.handle, self._parse(sorts, holes, sample))
        return self._operators[key]

    def _parse(self, sorts: Sequence[Sort], holes: Sequence[Term], sample: Term) -> Handle:
        context = self.handle
        if self._parser is None:
            self._parser = z3.Z3_mk_parser_context(context)
            z3.Z3_parser_context_inc_ref(context, self._parser)
        commands = []
        for group in datatype_groups(sorts):
            if group[0] not in self._declared:
                self._declared.add(group[0])
                commands.append(self._spelling.datatypes(group))
        layout = Layout(self._spelling, [sample], [var("unused", BOOL), *holes])
        text = layout.close(layout.text(sample))
        commands.append(f"(assert (forall {layout.binders} (= {text} {text})))")
        parsed = z3.Z3_parser_context_from_string(context, self._parser, "".join(commands))
        z3.Z3_ast_vector_inc_ref(context, parsed)
        equality = z3.Z3_get_quantifier_body(context, z3.Z3_ast_vector_get(context, parsed, 0))
        return z3.Z3_get_app_arg(context, equality, 0)

    def _symbol(self, prefix: str) -> Handle:
        self._count += 1
        return z3.Z3_mk_string_symbol(self.handle, f"{prefix}{self._count}")


_making: list[Thread] = []
_made: list[Context] = []


@cache
def context() -> Context:
    """One at a time, since each takes 10 ms to make. Use it from one thread only."""
    _await_making()
    return _made.pop() if _made else Context()


def make_context_ahead() -> None:
    """Another core makes the context, while this thread goes on. A fork waits for that."""
    if not context.cache_info().currsize and not _making:
        _making.append(Thread(target=lambda: _made.append(Context())))
        _making[0].start()
        os.register_at_fork(before=_await_making)


def _await_making() -> None:
    while _making:
        _making.pop().join()


def borrow() -> Context:
    """The context, for a solver that counts itself off the `borrowers` when it ends.

    One that is full and has no borrower is released first, with all its objects. So keep no handle over this call.
    """
    if context().is_full and not context().borrowers:
        z3.Z3_del_context(context().handle)
        context.cache_clear()
    context().borrowers += 1
    return context()
