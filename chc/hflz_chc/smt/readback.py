"""Z3's expressions as terms."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from itertools import combinations

from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.smt.context import context
from hflz_chc.smt.library import Handle, kinds, z3
from hflz_chc.terms import BOOL, REAL, Sort, Term

_OPERATORS: dict[int, Callable[[list[Term]], Term]] = {
    kinds.Z3_OP_TRUE: lambda args: terms.TRUE,
    kinds.Z3_OP_FALSE: lambda args: terms.FALSE,
    kinds.Z3_OP_AND: terms.and_,
    kinds.Z3_OP_OR: terms.or_,
    kinds.Z3_OP_NOT: lambda args: terms.not_(*args),
    kinds.Z3_OP_IMPLIES: lambda args: terms.implies(*args),
    kinds.Z3_OP_XOR: lambda args: terms.not_(terms.eq(*args)),
    kinds.Z3_OP_ITE: lambda args: terms.ite(*args),
    kinds.Z3_OP_EQ: lambda args: terms.eq(*args),
    kinds.Z3_OP_IFF: lambda args: terms.eq(*args),
    kinds.Z3_OP_DISTINCT: lambda args: terms.and_(terms.not_(terms.eq(*pair)) for pair in combinations(args, 2)),
    kinds.Z3_OP_LE: lambda args: terms.le(*args),
    kinds.Z3_OP_LT: lambda args: terms.lt(*args),
    kinds.Z3_OP_GE: lambda args: terms.ge(*args),
    kinds.Z3_OP_GT: lambda args: terms.gt(*args),
    kinds.Z3_OP_ADD: terms.add,
    kinds.Z3_OP_SUB: lambda args: reduce(terms.sub, args),
    kinds.Z3_OP_UMINUS: lambda args: terms.neg(*args),
    kinds.Z3_OP_MUL: lambda args: reduce(terms.mul, args),
    kinds.Z3_OP_IDIV: lambda args: terms.div(*args),
    kinds.Z3_OP_MOD: lambda args: terms.mod(*args),
    kinds.Z3_OP_DIV: lambda args: terms.real_div(*args),
    kinds.Z3_OP_TO_REAL: lambda args: terms.to_real(*args),
    kinds.Z3_OP_TO_INT: lambda args: terms.to_int(*args),
    kinds.Z3_OP_SELECT: lambda args: terms.select(*args),
    kinds.Z3_OP_STORE: lambda args: terms.store(*args),
}
_BV_SPELLINGS = {"ubv_to_int": "bv2nat", "bv2int": "bv2nat", "int_to_bv": "int2bv"}


def arguments(ast: Handle) -> list[Handle]:
    handle = context().handle
    return [z3.Z3_get_app_arg(handle, ast, i) for i in range(z3.Z3_get_app_num_args(handle, ast))]


def operator(ast: Handle) -> int | None:
    """The `Z3_OP_` kind of an application."""
    handle = context().handle
    if z3.Z3_get_ast_kind(handle, ast) != kinds.Z3_APP_AST:
        return None
    kind: int = z3.Z3_get_decl_kind(handle, z3.Z3_get_app_decl(handle, ast))
    return kind


def read(ast: Handle, bound: Sequence[Term] = ()) -> Term:
    """`bound[i]` is the variable with de Bruijn index `i`. Raises `Undecided` on what terms cannot express."""
    return _read(ast, bound, {})


def _read(ast: Handle, bound: Sequence[Term], done: dict[int, Term]) -> Term:
    term = done.get(ast.value) or context().known_leaves.get(ast.value)
    if term is not None:
        return term
    handle = context().handle
    kind = z3.Z3_get_ast_kind(handle, ast)
    if kind == kinds.Z3_NUMERAL_AST:
        sort, digits = _sort(z3.Z3_get_sort(handle, ast)), z3.Z3_get_numeral_string(handle, ast)
        value = Fraction(digits) if sort is REAL else int(digits)
        term = terms.bv_const(int(value), sort.width) if sort.width else terms.num(value, sort)
        context().known_leaves[ast.value] = term
    elif kind == kinds.Z3_VAR_AST:
        term = bound[z3.Z3_get_index_value(handle, ast)]
    elif kind == kinds.Z3_APP_AST:
        term = _application(ast, [_read(arg, bound, done) for arg in arguments(ast)])
    elif z3.Z3_is_lambda(handle, ast):
        raise Undecided("Z3 answered with a lambda")
    else:
        variables = [
            terms.var(f"q!{len(bound) + i}", _sort(z3.Z3_get_quantifier_bound_sort(handle, ast, i)))
            for i in range(z3.Z3_get_quantifier_num_bound(handle, ast))
        ]
        body = _read(z3.Z3_get_quantifier_body(handle, ast), [*variables[::-1], *bound], {})
        term = terms.quantifier("forall" if z3.Z3_is_quantifier_forall(handle, ast) else "exists", variables, body)
    done[ast.value] = term
    return term


def _sort(handle: Handle) -> Sort:
    known = context().known_sorts
    if handle.value in known:
        return known[handle.value]
    if z3.Z3_get_sort_kind(context().handle, handle) == kinds.Z3_BV_SORT:
        return terms.bitvec(z3.Z3_get_bv_sort_size(context().handle, handle))
    raise Undecided(f"Z3 answered with the sort {z3.Z3_sort_to_string(context().handle, handle)}")


def _name(declaration: Handle) -> str:
    handle = context().handle
    name: str = z3.Z3_get_symbol_string(handle, z3.Z3_get_decl_name(handle, declaration))
    return context().known_names.get(name, name)


def _application(ast: Handle, args: list[Term]) -> Term:
    handle = context().handle
    declaration = z3.Z3_get_app_decl(handle, ast)
    kind = z3.Z3_get_decl_kind(handle, declaration)
    if kind in _OPERATORS:
        return _OPERATORS[kind](args)
    if declaration.value in context().known_predicates:
        return terms.apply(context().known_predicates[declaration.value], args)
    sort, name = _sort(z3.Z3_get_sort(handle, ast)), _name(declaration)
    match kind:
        case kinds.Z3_OP_CONST_ARRAY:
            return terms.const_array(sort, args[0])
        case kinds.Z3_OP_DT_CONSTRUCTOR:
            return terms.construct(sort, name, args)
        case kinds.Z3_OP_DT_IS | kinds.Z3_OP_DT_RECOGNISER:
            return terms.is_(_name(z3.Z3_get_decl_func_decl_parameter(handle, declaration, 0)), args[0])
        case kinds.Z3_OP_DT_ACCESSOR:
            for constructor in args[0].sort.constructors:
                for position, (selector, _) in enumerate(constructor.fields):
                    if selector == name:
                        return terms.field(constructor.name, position, args[0])
    count = z3.Z3_get_decl_num_parameters(handle, declaration)
    name = _BV_SPELLINGS.get(name, name.removesuffix("_i"))
    if name == "bit2bool" and sort is BOOL:
        bit = z3.Z3_get_decl_int_parameter(handle, declaration, 0)
        return terms.eq(terms.bv("extract", [bit, bit], args), terms.bv_const(1, 1))
    if name not in terms.BV_OPERATORS:
        raise Undecided(f"Z3 answered with the operator {name}")
    indices = [z3.Z3_get_decl_int_parameter(handle, declaration, i) for i in range(count)]
    if len(args) == 1:
        return terms.bv(name, indices[: terms.BV_OPERATORS[name][0]], args)
    return reduce(lambda left, right: terms.bv(name, [], [left, right]), args)
