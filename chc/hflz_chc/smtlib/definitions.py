"""The commands that define and declare functions, with and without TIP's type parameters.

A function that is not recursive is expanded where it is called. One with type parameters is read again for each list
of sorts at which it is used, so that terms know only its instances.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from hflz_chc import terms
from hflz_chc.smtlib.datatypes import sort_parameters
from hflz_chc.smtlib.elaboration import Elaborator
from hflz_chc.smtlib.expressions import Expression
from hflz_chc.smtlib.signature import Equation, Function, Generic, Signature
from hflz_chc.terms import INT, Sort, Term, substitute, subterms

MAX_EXPANSION = 100_000
"""How many more subterms a definition may have than the script has characters. Nested calls can double them."""

_VARIABLES = "((variable sort) ...)"


class Header(NamedTuple):
    """`params` is a list of sorted variables, or of sorts if the function is only declared."""

    name: Expression
    types: Mapping[str, Sort]
    params: Expression
    result: Expression


def header(command: Expression) -> tuple[Header, Expression | None]:
    """Of a command that introduces one function or constant. A definition has a body too."""
    has_params, has_body = "const" not in command.head, command.head.startswith("define")
    params = f"{_VARIABLES if has_body else '(sorts)'} " if has_params else ""
    form = f"({command.head} name {params}sort{' term' if has_body else ''})"
    _, name, *rest = command.listed(form, least=3 + has_body)
    body = rest.pop() if has_body else None
    types: Mapping[str, Sort] = {}
    if len(rest) == 1 and rest[0].head == "par":
        _, listed, inner = rest[0].listed(f"(par (parameters) {f'({params}sort)' if has_params else 'sort'})", 3)
        types, rest = sort_parameters(listed), list(inner.listed(f"({params}sort)", 2)) if has_params else [inner]
    if len(rest) != 1 + has_params:
        raise command.expected(form)
    return Header(name, types, rest[0] if has_params else Expression("(", name.offset, ()), rest[-1]), body


def group(command: Expression) -> list[tuple[Header, Expression]]:
    """The functions of a `define-fun-rec` or a `define-funs-rec`, with their bodies."""
    if command.head == "define-fun-rec":
        only, body = header(command)
        assert body is not None
        return [(only, body)]
    _, first, second = command.listed(f"(define-funs-rec ((name {_VARIABLES} sort) ...) (term ...))", 3)
    heads, bodies = first.listed("a list of functions", least=1), second.listed("a list of terms")
    if len(heads) != len(bodies):
        raise second.error(f"{len(heads)} functions are named, but {len(bodies)} are defined")
    return [(_member(head), body) for head, body in zip(heads, bodies, strict=True)]


def _member(written: Expression) -> Header:
    """TIP has put `par` both around a member and after its name."""
    types: Mapping[str, Sort] = {}
    if len(written.items) == 2 and written.items[1].head == "par":
        _, listed, inner = written.items[1].listed(f"(par (parameters) ({_VARIABLES} sort))", 3)
        return Header(written.items[0], sort_parameters(listed), *inner.listed(f"({_VARIABLES} sort)", 2))
    if written.head == "par":
        _, listed, written = written.listed(f"(par (parameters) (name {_VARIABLES} sort))", 3)
        types = sort_parameters(listed)
    name, params, result = written.listed(f"(name {_VARIABLES} sort)", 3)
    return Header(name, types, params, result)


def _written_sorts(head: Header) -> list[Expression]:
    return [each.listed("(variable sort)", 2)[1] for each in head.params.listed("a list of (variable sort)")]


def declare_generic(signature: Signature, head: Header) -> None:
    """An uninterpreted function with type parameters."""
    sorts = head.params.listed("a list of sorts")

    def instance(signature: Signature, types: Mapping[str, Sort]) -> Function:
        return Function.calling(_symbol(signature, head, sorts, types))

    _add_generic(signature, head, sorts, instance)


def define(signature: Signature, head: Header, body: Expression, characters: int) -> None:
    """`characters` is the length of the script."""
    date = signature.date if head.types else None

    def instance(signature: Signature, types: Mapping[str, Sort]) -> Function:
        variables, term = _read(Elaborator(signature, {}, types, date), head, body)
        if variables and term.size > (largest := characters + MAX_EXPANSION) and len(subterms([term])) > largest:
            raise head.name.error(f"the definition of {head.name.text} expands to more than {MAX_EXPANSION:,} terms")

        def call(args: Sequence[Term]) -> Term:
            return term if list(args) == variables else substitute(term, dict(zip(variables, args, strict=True)))

        return Function(tuple(variable.sort for variable in variables), term.sort, call)

    if head.types:
        # Its own name is not yet declared, so that it cannot call itself.
        instance(signature.copy(), dict.fromkeys(head.types, INT))
        _add_generic(signature, head, _written_sorts(head), instance)
    else:
        signature.declare(head.name, instance(signature, {}))


def define_recursive(signature: Signature, members: Sequence[tuple[Header, Expression]]) -> None:
    date = signature.date + len(members)
    plain = []
    for head, body in members:
        if head.types:
            _add_generic(signature, head, _written_sorts(head), partial(_recursive_instance, head, body, date))
        else:
            plain.append((_symbol(signature, head, _written_sorts(head), {}), head, body))
            signature.declare(head.name, Function.calling(plain[-1][0]))
    for function, head, body in plain:
        signature.equations[function] = Equation(*_read(Elaborator(signature, {}), head, body))
    for head, _ in members:
        if head.types:
            # Any instance shows most mistakes. TIP compares values of a type parameter as if they were integers.
            signature.copy().instance(head.name, [INT] * len(head.types))


def _recursive_instance(
    head: Header, body: Expression, date: int, signature: Signature, types: Mapping[str, Sort]
) -> Function:
    function = _symbol(signature, head, _written_sorts(head), types)
    instance = signature.instances[head.name.text, tuple(types.values())] = Function.calling(function)
    signature.equations[function] = Equation(*_read(Elaborator(signature, {}, types, date), head, body))
    return instance


def _read(elaborator: Elaborator, head: Header, body: Expression) -> tuple[list[Term], Term]:
    variables, _ = elaborator.bind_variables(head.params)
    return variables, elaborator.sorted_term(body, elaborator.sort(head.result))


def _symbol(
    signature: Signature, head: Header, sorts: Sequence[Expression], types: Mapping[str, Sort]
) -> terms.Function:
    params = [signature.sort(each, types) for each in sorts]
    return signature.symbol(head.name.name("a name"), params, signature.sort(head.result, types), [*types.values()])


def _add_generic(
    signature: Signature,
    head: Header,
    sorts: Sequence[Expression],
    instance: Callable[[Signature, Mapping[str, Sort]], Function],
) -> None:
    *shapes, result = [signature.shape(each, head.types) for each in (*sorts, head.result)]
    signature.declare_generic(head.name, Generic(head.types, tuple(shapes), result, instance))
