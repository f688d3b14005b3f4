"""A client program as one OCaml expression."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import count
from typing import assert_never

from hflz_ocaml.audit.witnesses.checker import programs
from hflz_ocaml.audit.witnesses.checker.interface import Interface, is_inline
from hflz_ocaml.audit.witnesses.checker.programs import Program, Result, Selector, Step, Term, results_in, subterms
from hflz_ocaml.audit.witnesses.checker.standard import BIGARRAY, CHANNEL, EMPTY_FORMAT, EXIT, FILE, RECIPES
from hflz_ocaml.ir.numbers import FIXED
from hflz_ocaml.ir.predefined import CONS, NONE, SOME
from hflz_ocaml.ir.primitives import MAX_INT, MIN_INT
from hflz_ocaml.ir.types import Constructor, Type, arrows, show, type_parts
from hflz_ocaml.ir.units import Application, Parameter
from hflz_ocaml.running.printing import Printer
from hflz_ocaml.running.texts import quoted

LONG_RUN = re.compile(rb"(.)\1{15,}", re.DOTALL)
"""Of one character, which is shorter to write by its length."""

_FEWEST_REPEATED = 4
_NEAR_LIMIT = 1000
_INFIX_WORDS = ("mod", "land", "lor", "lxor", "lsl", "lsr", "asr", "or")


class _Code(str):
    """It can be an argument as it is."""


def _argument(code: str) -> str:
    return code if isinstance(code, _Code) else f"({code})"


def _applied(function: str, *args: str) -> str:
    return " ".join([function, *map(_argument, args)]) if args else function


class Writer:
    """The client catches the exceptions of the steps that are `caught`."""

    def __init__(self, interface: Interface, program: Program, caught: Collection[int]) -> None:
        self._interface, self._program, self._caught = interface, program, caught
        self._uses = Counter([result.number for step in program for result in results_in(step)])
        self._variables: dict[int, str] = {}
        self._modules: dict[str, str] = {}
        self._names: set[str] = set()

    def expression(self) -> str:
        statements: list[str] = []
        for step, following in zip(self._program, self._program[1:], strict=False):
            if isinstance(step.head, Application):
                statements.append(self._module(step.head, step.args))
            elif self._uses[step.number]:
                statements += self._binding(step, following)
            else:
                statements.append(self._statement(step))
        call = self._call(last := self._program[-1])
        # The type of a local module must not be that of the whole.
        if self._modules and any(part.declaration for part in type_parts([_result_type(last)])):
            call = _applied(self._standard("ignore"), call)
        return " ".join([*self._repeated(statements), call])

    def _binding(self, step: Step, following: Step) -> list[str]:
        code = self._call(step)
        if (isinstance(step.head, str) and not step.args) or self._goes_into(step, following):
            self._variables[step.number] = code
            return []
        self._variables[step.number] = name = self._fresh("x")
        return [f"let {name} = {code} in"]

    def _goes_into(self, step: Step, following: Step) -> bool:
        """Whether it makes no difference to evaluate it as an argument of the next step, whichever comes first."""
        results = results_in(following)
        own = [each for each in results if each.number == step.number]
        is_direct = self._uses[step.number] == 1 and len(own) == 1 and own[0] in (following.head, *following.args)
        return is_direct and not any(each.path for each in results if each not in own)

    def _statement(self, step: Step) -> str:
        call, result = self._call(step), _result_type(step)
        call = call if result.name == "*" and not result.args else _applied(self._standard("ignore"), call)
        return f"(try {call} with _ -> ());" if step.number in self._caught else f"{call};"

    def _repeated(self, statements: Sequence[str]) -> list[str]:
        runs: list[list[str]] = []
        for statement in statements:
            if runs and runs[-1][0] == statement and statement.endswith(";"):
                runs[-1].append(statement)
            else:
                runs.append([statement])
        loops = [[f"for _ = 1 to {len(run)} do {run[0][:-1]} done;"] if len(run) > 2 else run for run in runs]
        return [statement for loop in loops for statement in loop]

    def _fresh(self, stem: str) -> _Code:
        names = (f"{stem}{number}" if number > 1 else stem for number in count(1))
        name = next(each for each in names if each not in self._names and not self._is_taken(each))
        self._names.add(name)
        return _Code(name)

    def _is_taken(self, name: str) -> bool:
        return name in self._interface.first_names

    def _standard(self, path: str) -> _Code:
        return _value_name(f"Stdlib.{path}" if self._is_taken(path.partition(".")[0]) else path)

    def _path(self, path: str) -> str:
        """With the modules that the client has made in place of the functors."""
        for functor in reversed(self._interface.around(path)):
            if functor.path in self._modules:
                return self._modules[functor.path] + path.removeprefix(functor.path)
        return path

    def _module(self, functor: Application, values: Sequence[Term]) -> str:
        rest, args = iter(values), [f"({each})" for each in functor.arguments]
        for parameter in functor.parameters:
            own = [self._term(next(rest)) for _ in parameter.members] if parameter else []
            args.append(f"({_structure(self._interface, parameter, own)})" if parameter else "()")
        applied = " ".join([self._path(functor.path), *args])
        self._modules[functor.path] = name = self._fresh("M")
        return f"let module {name} = {applied} in"

    def _call(self, step: Step) -> str:
        assert not isinstance(step.head, Application)
        head = _value_name(self._path(step.head)) if isinstance(step.head, str) else _argument(self._part(step.head))
        return self._labelled(head, [arrow.label for arrow in arrows(step.type, len(step.args))], step.args)

    def _labelled(self, head: str, labels: Sequence[str], args: Sequence[Term]) -> str:
        words = [head]
        for position, (label, arg) in enumerate(zip(labels, args, strict=True)):
            option = arg.constructor if label.startswith("?") and isinstance(arg, programs.Block) else None
            if option is SOME and isinstance(arg, programs.Block):
                words.append(f"~{label[1:]}:{_argument(self._term(arg.items[0]))}")
            elif option is not NONE or all(labels[position:]):
                words.append((f"{label}:" if label else "") + _argument(self._term(arg)))
        return " ".join(words) if args else head

    def _term(self, term: Term) -> str:
        match term:
            case programs.Scalar():
                return self._scalar(term)
            case programs.Text():
                return self._text(term)
            case programs.Items():
                return self._items(term)
            case programs.Block():
                return self._block(term.constructor, [self._term(item) for item in term.items])
            case programs.Standard():
                return self._recipe(term.recipe, [self._term(item) for item in term.items])
            case programs.Callback():
                return self._callback(term)
            case programs.Parameter():
                return self._parameter(term.position)
            case programs.Invoke():
                labels = [arrow.label for arrow in arrows(term.type)]
                call = self._labelled(self._parameter(term.position), labels, term.items[:-1])
                return _Code(f"({_applied(self._standard('ignore'), call)}; {self._term(term.items[-1])})")
            case programs.Raise():
                args = [_Code('""') for _ in self._interface.exceptions[term.exception].fields]
                return _applied(self._standard("raise"), _applied(_Code(term.exception), *args))
            case Result():
                return self._part(term)
        assert_never(term)

    def _scalar(self, scalar: programs.Scalar) -> str:
        kind, value = scalar
        if kind == "char":
            return _Code(quoted(bytes([value]), "'"))
        if kind == "Uchar.t":
            return f"{self._standard('Uchar.of_int')} 0x{value:X}"
        for name, limit in ("max_int", MAX_INT), ("min_int", MIN_INT):
            if kind == "int" and abs(gap := value - limit) < _NEAR_LIMIT:
                return f"{self._standard(name)} {'-' if gap < 0 else '+'} {abs(gap)}" if gap else self._standard(name)
        text = Printer().show(FIXED[kind](value) if kind in FIXED else value)
        if text in ("nan", "infinity", "neg_infinity"):
            return self._standard(text)
        return text if text.startswith("-") else _Code(text)

    def _text(self, text: programs.Text) -> str:
        data, pieces, end = text.data, list[str](), 0
        for run in LONG_RUN.finditer(data):
            is_all = text.kind == "bytes" and len(run[0]) == len(data)
            made = (
                f"{self._standard('Bytes.make' if is_all else 'String.make')} {len(run[0])} {quoted(run[1], chr(39))}"
            )
            if is_all:
                return made
            pieces += [*([_Code(quoted(data[end : run.start()], '"'))] if run.start() > end else []), made]
            end = run.end()
        if end < len(data) or not pieces:
            pieces.append(_Code(quoted(data[end:], '"')))
        if len(pieces) > 1 and self._is_taken("^"):
            pieces = [f'{self._standard("String.concat")} "" [{"; ".join(pieces)}]']
        whole = " ^ ".join(pieces) if len(pieces) > 1 else pieces[0]
        return whole if text.kind == "string" else _applied(self._standard("Bytes.of_string"), whole)

    def _items(self, term: programs.Items) -> str:
        items = [self._term(item) for item in term.items]
        if term.kind == "tuple":
            return _Code(f"({', '.join(items)})")
        if len(items) >= _FEWEST_REPEATED and len(set(items)) == 1:
            return f"{self._standard(f'{term.kind.capitalize()}.init')} {len(items)} (fun _ -> {items[0]})"
        return _Code(f"[{'; '.join(items)}]" if term.kind == "list" else f"[|{'; '.join(items)}|]")

    def _block(self, constructor: Constructor, items: Sequence[str]) -> str:
        """As an expression or a pattern."""
        if constructor is CONS:
            return _Code(f"({items[0]} :: {items[1]})")
        declaration = constructor.declaration
        is_bare = is_inline(declaration) or constructor.name.startswith("`")
        prefix = "" if is_bare else self._path(self._interface.reading.paths.get(declaration, constructor.prefix))
        if not constructor.name:
            pairs = [f"{field.name} = {item}" for field, item in zip(constructor.fields, items, strict=True)]
            return _Code(f"{{{prefix}{'; '.join(pairs)}}}")
        name = _Code(prefix + ("(::)" if constructor.name == "::" else constructor.name))
        if prefix and constructor.name in ("[]", "()"):
            name = _Code(f"{prefix}({constructor.name})")
        return _applied(name, _Code(f"({', '.join(items)})")) if len(items) > 1 else _applied(name, *items)

    def _recipe(self, recipe: str, items: Sequence[str]) -> str:
        if recipe == EXIT:
            return _Code("Stdlib.Exit")
        if recipe == EMPTY_FORMAT:
            return _Code('""')
        if recipe == BIGARRAY:
            characters = _applied(self._standard("Array.of_seq"), _applied(self._standard("String.to_seq"), *items))
            return _applied("Bigarray.(Array1.of_array char c_layout)", characters)
        if recipe in self._interface.containers:
            return _applied(self._path(recipe), _applied(self._standard("List.to_seq"), *items))
        if recipe in (CHANNEL, FILE):
            written = f'let f, o = Filename.open_temp_file "" "" in output_string o {_argument(items[0])}; close_out o'
            return _Code(f"Stdlib.({written}; {'f' if recipe == FILE else 'let i = open_in f in Sys.remove f; i'})")
        words: list[str] = [*map(self._standard, RECIPES[recipe].functions), *items]
        *functions, code = words
        for function in reversed(functions):
            code = _applied(function, code)
        return code

    def _parameter(self, position: int) -> _Code:
        return _Code(f"p{position + 1}'" if self._is_taken(f"p{position + 1}") else f"p{position + 1}")

    def _callback(self, callback: programs.Callback) -> str:
        used = {
            each.position for each in subterms(callback.items) if isinstance(each, programs.Parameter | programs.Invoke)
        }
        names = [self._parameter(position) if position in used else "_" for position in range(len(callback.labels))]
        params = " ".join(
            [(f"{label}:" if label else "") + name for label, name in zip(callback.labels, names, strict=True)]
        )
        *first, last = [self._term(item) for item in callback.items]
        if not first:
            return _Code(f"(fun {params} -> {last})")
        turn, cases = self._fresh("n"), "".join([f"{number} -> {item} | " for number, item in enumerate(first, 1)])
        body = f"{self._standard('incr')} {turn}; match {turn}.Stdlib.contents with {cases}_ -> {last}"
        return _Code(f"(let {turn} = {self._standard('ref')} 0 in fun {params} -> {body})")

    def _part(self, result: Result) -> str:
        code, accessors = self._variables[result.number], [_accessor(each) for each in result.path]
        if all(accessors):
            for accessor in accessors:
                code = _applied(self._standard(accessor), code)
            return code
        pattern: str = _Code("v")
        for constructor, position, size in reversed(result.path):
            items = [pattern if each == position else _Code("_") for each in range(size)]
            pattern = self._block(constructor, items) if constructor else _Code(f"({', '.join(items)})")
        may_fail = any(each.constructor and each.constructor.declaration.constructors[1:] for each in result.path)
        return _Code(f"(match {code} with {pattern} -> v{' | _ -> assert false' if may_fail else ''})")


def _result_type(step: Step) -> Type:
    taken = arrows(step.type, len(step.args))
    return (taken[-1].args[1] if taken else step.type).resolved()


def _accessor(selector: Selector) -> str:
    constructor, position, size = selector
    if constructor is None or constructor is CONS:
        return "" if size != 2 else (["List.hd", "List.tl"] if constructor else ["fst", "snd"])[position]
    is_result = constructor.declaration.at is None and constructor.prefix + constructor.name == "Ok"
    return "Option.get" if constructor is SOME else ("Result.get_ok" if is_result else "")


def _value_name(path: str) -> _Code:
    """An operator needs parentheses."""
    modules = re.match(r"(?:[A-Z][\w']*\.)*", path)
    assert modules
    name = path[modules.end() :]
    is_plain = name.replace("'", "").isidentifier() and name not in _INFIX_WORDS
    return _Code(path if is_plain else f"{modules[0]}( {name} )")


def _structure(interface: Interface, parameter: Parameter, values: Sequence[str]) -> str:
    entries: list[tuple[str, str]] = []
    for path, declaration in parameter.types.items():
        params = f"({', '.join('_' * len(declaration.params))}) " if declaration.params else ""
        entries.append((path, f"type {params}{path.rpartition('.')[2]} = int"))
    for path, type in parameter.aliases.items():
        entries.append((path, f"type nonrec {path.rpartition('.')[2]} = {show(interface.concrete(type))[0]}"))
    for member, value in zip(parameter.members, values, strict=True):
        path = member.path.partition(".")[2]
        name = re.sub(r"^(?:[A-Z][\w']*\.)*", "", path)
        entries.append((path, f"let {_value_name(name)} = {_hygienic(value)}"))
    return _nested(entries)


def _hygienic(value: str) -> str:
    """An earlier value of the structure may hide one of the library."""
    return f"Stdlib.{value}" if value in ("compare", "( = )") else value


def _nested(entries: Sequence[tuple[str, str]]) -> str:
    """Each definition has its path in the structure."""
    own, inner = [], dict[str, list[tuple[str, str]]]()
    for path, definition in entries:
        if found := re.match(r"([A-Z][\w']*)\.(.*)", path):
            inner.setdefault(found[1], []).append((found[2], definition))
        else:
            own.append(definition)
    return " ".join(["struct", *[f"module {name} = {_nested(each)}" for name, each in inner.items()], *own, "end"])
