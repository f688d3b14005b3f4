"""Read expressions and value definitions from the syntax tree."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from tree_sitter import Node

from hflz_ocaml.ir.core import (
    Apply,
    Binder,
    Case,
    Components,
    Constant,
    Construct,
    Definition,
    Expression,
    Function,
    Get,
    If,
    Match,
    Named,
    Pattern,
    Primitive,
    ProgramError,
    Set,
    Tuple,
    Use,
    Wildcard,
    bind,
    let,
    nest,
    plain_variable,
    temporary,
    unsupported,
)
from hflz_ocaml.ir.numbers import Fixed, wrapped
from hflz_ocaml.ir.platforms import since
from hflz_ocaml.ir.predefined import CONS, NIL
from hflz_ocaml.ir.primitives import MAX_INT, MIN_INT
from hflz_ocaml.ir.traversal import children
from hflz_ocaml.ir.types import UNIT
from hflz_ocaml.library import builtins
from hflz_ocaml.readers import sugar
from hflz_ocaml.readers.embedded.literals import DROPS_RETURNS, Literals
from hflz_ocaml.readers.embedded.parsing import field, has_token, name, parts, refusal, text
from hflz_ocaml.readers.embedded.patterns import PatternReader
from hflz_ocaml.readers.embedded.scopes import Builtin, Exported, Modelled, Scope, Value, sealed


class ExpressionReader(PatternReader, ABC):
    """If `checked`, arithmetic must not overflow."""

    def __init__(self, scope: Scope, checked: bool, literals: Literals | None = None) -> None:
        super().__init__(scope, literals)
        self._checked = checked

    @abstractmethod
    def _item(self, node: Node, local: bool) -> list[Definition]:
        """Read an item of a structure into the scope."""

    def _enter(self, new: Iterable[Binder]) -> None:
        for binder in new:
            self._scope.define("value", binder.name, binder)

    def _definitions(self, node: Node, local: bool, in_expression: bool = False) -> list[Definition]:
        """Read `let ... and ...`, and leave its variables in scope."""
        nodes = parts(node)
        for binding in nodes:
            if binding.type != "let_binding":
                raise refusal(binding)
        recursive = has_token(node, "rec")
        bound: dict[str, Binder] = {}
        patterns = [self._pattern(parts(binding)[0], bound) for binding in nodes]
        if recursive:
            self._enter(bound.values())
        bindings = []
        for pattern, binding in zip(patterns, nodes, strict=True):
            if not local and not recursive:
                self._types.forget_variables()
            bindings.append((pattern, self._abstraction(binding, parts(binding)[1:])))
        if recursive:
            return sugar.split_recursive(bindings)
        self._enter(bound.values())
        if in_expression and _is_single_and_bare(node) and sugar.has_constructor(patterns[0]):
            return [Definition([(patterns[0], sugar.left_to_right(bindings[0][1]))])]
        return [sugar.definition(pattern, value, in_expression) for pattern, value in bindings]

    def _abstraction(self, node: Node, inner: Sequence[Node]) -> Expression:
        """`inner` holds parameters, of which there may be none, perhaps the result's type, and the body."""
        if node.child_by_field_name("coercion"):
            raise unsupported(node.start_byte, "a coercion")
        if not node.child_by_field_name("body"):
            raise unsupported(node.start_byte, "a binding without `=`")
        for part in inner:
            if part.type == "abstract_type":
                raise refusal(part)
        mark = self._scope.mark()
        params = [self._parameter(part) for part in inner[:-1] if part.type == "parameter"]
        declared = [self._types.read(part) for part in inner[:-1] if part.type != "parameter"]
        body = self._expression(inner[-1])
        self._scope.undo(mark)
        body.declared += tuple(declared)
        return sugar.abstraction(
            node.start_byte, params, body, bool(params) and inner[-1].type == "function_expression"
        )

    def _parameter(self, node: Node) -> sugar.Parameter:
        """Leaves its variables in scope."""
        sign, declared, default = node.children[0].type, *map(node.child_by_field_name, ["type", "default"])
        bound: dict[str, Binder] = {}
        pattern = self._pattern(field(node, "pattern"), bound)
        if declared:
            pattern.declared += (self._types.read(declared),)
        label = sign + name(parts(node)[0]) if sign in ("~", "?") else ""
        result = sugar.Parameter(label, pattern, self._expression(default) if default else None)
        self._enter(bound.values())
        return result

    def _expressions(self, nodes: Sequence[Node]) -> list[Expression]:
        return [self._expression(node) for node in nodes]

    def _expression(self, node: Node) -> Expression:
        at, inner = node.start_byte, parts(node)
        match node.type:
            case "string" | "application_expression" if any(map(self._literals.depends_on_version, [node, *inner])):
                return self._by_version(node)
            case "value_path":
                return self._call(at, node, self._value(node), [])
            case "unit" | "tuple_expression":
                return Tuple(at, self._expressions(inner))
            case "parenthesized_expression" | "typed_expression":
                if has_token(node, ":>"):
                    raise unsupported(at, "a coercion")
                expression = self._expression(inner[0])
                expression.declared += tuple([self._types.read(part) for part in inner[1:]])
                return expression
            case "application_expression":
                return self._application(at, inner[0], inner[1:])
            case "infix_expression":
                return self._call(at, inner[1], self._value(inner[1]), self._expressions([inner[0], inner[2]]))
            case "prefix_expression":
                return self._call(at, inner[0], self._value(inner[0]), self._expressions(inner[1:]))
            case "sign_expression":
                return self._signed(inner[0], inner[1])
            case "if_expression":
                condition, then, *rest = [self._expression(inner[0])] + [self._clause(part) for part in inner[1:]]
                if not rest:
                    then.declared += (UNIT,)
                return If(at, condition, then, rest[0] if rest else Tuple(at, ()))
            case "sequence_expression":
                *first, result = self._expressions(inner)
                for statement in reversed(first):
                    result = let(Wildcard(statement.at), statement, result)
                return result
            case "assert_expression":
                claim = self._expression(inner[0])
                if isinstance(claim, Constant) and claim.value is False:
                    return Primitive(at, "assert false")
                return Primitive(at, "assert", [claim])
            case "let_expression" | "local_open_expression":
                return self._let(node, inner)
            case "fun_expression":
                return self._abstraction(node, inner)
            case "function_expression":
                subject = temporary(at)
                return Function(at, [Named(subject)], Match(at, Use(at, subject), self._cases(inner)))
            case "match_expression":
                return self._match(at, self._expression(inner[0]), inner[1:])
            case "try_expression":
                return sugar.catching(at, self._expression(inner[0]), self._cases(inner[1:]))
            case "while_expression":
                return sugar.while_loop(at, self._expression(inner[0]), self._clause(inner[1]))
            case "for_expression":
                return self._for(node, inner)
            case "lazy_expression":
                from hflz_ocaml.readers.laziness import suspended

                body = self._expression(inner[0])
                return suspended(at, body, _is_never_suspended(inner[0], body), self._scope.lazy_value)
            case "refutation_case":
                return Primitive(at, "assert false")
        return self._data(node, inner)

    def _by_version(self, node: Node) -> Expression:
        """Read a string with a CRLF in both ways. If it is an argument, that includes the call: it may be a format."""
        readings = []
        for keeps_returns in False, True:
            self._literals.keeps_returns = keeps_returns
            readings.append(self._expression(node))
        self._literals.keeps_returns = None
        return If(node.start_byte, since(node.start_byte, DROPS_RETURNS), *readings)

    def _data(self, node: Node, inner: Sequence[Node]) -> Expression:
        at = node.start_byte
        match node.type:
            case "empty_list" | "list_expression":
                rest = Construct(at, (), NIL)
                for item in reversed(self._expressions(inner)):
                    rest = Construct(at, [item, rest], CONS)
                return rest
            case "cons_expression":
                return Construct(at, self._expressions(inner), CONS)
            case "constructor_path":
                return self._construct(node, [])
            case "array_expression":
                return Primitive(at, "array_literal", self._expressions(inner))
            case "array_get_expression" | "string_get_expression":
                return self._indexed(node, "get", [])
            case "record_expression":
                base = node.child_by_field_name("record")
                given = inner[1:] if base else inner
                record = Construct(at, [], base=self._expression(base) if base else None)
                record.items = [self._shorthand(each, parts(parts(each)[0])[-1], "body") for each in given]
                self._name_fields(record, [parts(each)[0] for each in given])
                return record
            case "field_get_expression":
                get = Get(at, self._expression(inner[0]))
                self._name_fields(get, inner[1:])
                return get
            case "set_expression" if inner[0].type == "field_get_expression":
                assignment = Set(at, self._expression(parts(inner[0])[0]), self._expression(inner[1]))
                self._name_fields(assignment, parts(inner[0])[1:])
                return assignment
            case "set_expression" if inner[0].type in ("array_get_expression", "string_get_expression"):
                return self._indexed(inner[0], "set", inner[1:])
            case "set_expression":
                raise ProgramError(at, "only a mutable field or a cell of an array can be assigned with `<-`")
        constant = self._literals.constant(node)
        if constant is None:
            raise refusal(node)
        return self._numeral(constant)

    def _numeral(self, constant: Constant) -> Expression:
        if self._checked and type(constant.value) is int and not MIN_INT <= constant.value <= MAX_INT:
            raise ProgramError(constant.at, f"this integer is beyond max_int, which is {MAX_INT}")
        return constant

    def _indexed(self, node: Node, operation: str, values: Sequence[Node]) -> Expression:
        """`a.(i)` means whichever `Array.get` is in scope."""
        inner, module = parts(node), "Array" if node.type == "array_get_expression" else "String"
        if len(inner) > 2:
            raise unsupported(node.start_byte, "an indexing operator of your own")
        at = node.start_byte
        if (found := self._scope.get("module", module, at).get("value", operation, at)) is None:
            raise ProgramError(at, f"unbound value `{module}.{operation}`")
        return self._call(at, node, found, self._expressions([*inner, *values]))

    def _construct(self, path: Node, items: Sequence[Expression]) -> Expression:
        at, result = path.start_byte, Construct(path.start_byte, items)
        self._name_constructor(result, path)
        result.identity = lambda exception: Use(at, self._identities[exception])
        return result

    def _shorthand(self, node: Node, label: Node, given: str) -> Expression:
        """The value of `x = e` or `~x:e`, or of a lone `x` or `~x`."""
        written, declared = node.child_by_field_name(given), node.child_by_field_name("type")
        value = self._expression(written) if written else self._call(label.start_byte, label, self._value(label), [])
        if declared:
            value.declared += (self._types.read(declared),)
        return value

    def _clause(self, node: Node) -> Expression:
        inner = parts(node)
        return self._expression(inner[0]) if inner else Tuple(node.start_byte, ())

    def _signed(self, sign: Node, node: Node) -> Expression:
        """Signs in front of a numeral belong to it, whatever `~-` means here."""
        at, operand = sign.start_byte, self._expression(node)
        numeral = operand.value if type(operand) is Constant and not operand.declared else None
        if type(numeral) is int and text(sign) in ("+", "-") and (numeral != MIN_INT or node.type == "number"):
            return Constant(at, -numeral if text(sign) == "-" and numeral != MIN_INT else numeral)
        if isinstance(numeral, float):
            return Constant(at, -numeral if text(sign).startswith("-") else numeral)
        if isinstance(numeral, Fixed) and text(sign) in ("+", "-"):
            return Constant(at, type(numeral)(wrapped(-numeral, numeral.bits)) if text(sign) == "-" else numeral)
        return self._call(at, sign, self._value(sign, "~"), [operand])

    def _value(self, node: Node, prefix: str = "") -> Value:
        if node.type == "value_path" and len(parts(node)) > 1:
            value: Value = self._scope.find("value", node)
        elif (value := self._scope.get("value", prefix + name(node), node.start_byte)) is None:
            raise ProgramError(node.start_byte, f"unbound value `{prefix}{name(node)}`")
        return value

    def _application(self, at: int, head: Node, operands: Sequence[Node]) -> Expression:
        if head.type == "constructor_path":
            if len(operands) > 1:
                raise ProgramError(at, f"the arguments of the constructor `{name(head)}` must be one tuple")
            return self._construct(head, self._expressions(operands))
        plain = _inside(head, "parenthesized_expression")
        callee = self._value(plain) if plain.type == "value_path" else self._expression(head)
        args, labels = [], []
        for operand in operands:
            label = parts(operand)[0] if operand.type == "labeled_argument" else None
            args.append(self._shorthand(operand, label, "expression") if label else self._expression(operand))
            labels.append(operand.children[0].type + name(label) if label else "")
        if isinstance(callee, Value):
            return self._call(at, plain, callee, args, labels)
        bare = _inside(head, "parenthesized_expression", "typed_expression")
        if bare.type == "value_path" and len(args) > 1 and self._value(bare) == (pipe := Builtin("|>")):
            return let(Wildcard(at), callee, self._call(at, bare, pipe, args, labels))
        return Apply(at, callee, args, labels) if callee.opened else builtins.apply(at, callee, args, labels)

    def _call(
        self, at: int, head: Node, value: Value, args: Sequence[Expression], labels: Sequence[str] = ()
    ) -> Expression:
        """A name with its arguments, of which there may be none."""
        if isinstance(value, Builtin) and not any(labels):
            return builtins.call(at, value.name, args, self._checked, value.model)
        function: Expression
        if isinstance(value, Builtin):
            function = self._call(at, head, value, [])
        elif isinstance(value, Exported):
            function = sealed(head.start_byte, value, self._call(at, head, value.value, []))
        else:
            function = value.copy(at) if isinstance(value, Modelled) else Use(head.start_byte, value)
        return builtins.apply(at, function, args, labels)

    def _let(self, node: Node, inner: Sequence[Node]) -> Expression:
        at, mark, definitions = node.start_byte, self._scope.mark(), []
        if node.type == "local_open_expression":
            self._scope.open(self._scope.module(inner[0]))
        elif inner[0].type == "value_definition" and parts(inner[0])[0].type == "let_operator":
            return self._binding_operators(at, parts(inner[0]), inner[1])
        elif inner[0].type == "value_definition":
            definitions = self._definitions(inner[0], local=True, in_expression=True)
        else:
            definitions = self._item(inner[0], local=True)
        whole = nest(definitions, self._expression(inner[1]) if inner[1:] else Tuple(at, ()))
        self._scope.undo(mark)
        if definitions:
            whole.at = at
        elif isinstance(whole, Tuple) and _makes_module(inner[0]):
            whole = let(Wildcard(at), Tuple(at, ()), whole)
        else:
            whole.opened = True
        return whole

    def _binding_operators(self, at: int, nodes: Sequence[Node], rest: Node) -> Expression:
        """`let* x = a and* y = b in c` is `( let* ) (( and* ) a b) (fun (x, y) -> c)`, with `a` first."""
        bound: dict[str, Binder] = {}
        pattern: Pattern | None = None
        joined: Expression | None = None
        for operator, binding in zip(nodes[::2], nodes[1::2], strict=True):
            head, *others = parts(binding)
            value = self._abstraction(binding, others) if others else self._call(at, head, self._value(head), [])
            own = self._pattern(head, bound)
            if pattern and joined:
                left = temporary(at)
                both = self._call(at, operator, self._value(operator), [Use(joined.at, left), value])
                own, value = Components(at, [pattern, own]), bind(left, joined, both)
            pattern, joined = own, value
        assert pattern and joined
        first, mark = self._value(nodes[0]), self._scope.mark()
        self._enter(bound.values())
        function = sugar.abstraction(at, [sugar.Parameter("", pattern)], self._expression(rest))
        self._scope.undo(mark)
        operand = temporary(at)
        return bind(operand, joined, self._call(at, nodes[0], first, [Use(joined.at, operand), function]))

    def _for(self, node: Node, inner: Sequence[Node]) -> Expression:
        head, (first, last), mark = inner[0], self._expressions(inner[1:3]), self._scope.mark()
        pattern = self._pattern(head, {})
        index = temporary(head.start_byte, "i") if isinstance(pattern, Wildcard) else plain_variable(pattern)
        if index is None:
            raise ProgramError(head.start_byte, "the index of a `for` loop must be a variable or `_`")
        self._enter([] if index.internal else [index])
        body = self._clause(inner[3])
        self._scope.undo(mark)
        return sugar.for_loop(node.start_byte, index, first, last, not has_token(node, "downto"), body)

    def _match(self, at: int, subject: Expression, nodes: Sequence[Node]) -> Expression:
        cases, handlers = [], []
        for node in nodes:
            alternatives = _alternatives_of(parts(node)[0])
            raised = [parts(each)[0] for each in alternatives if each.type == "exception_pattern"]
            if values := [each for each in alternatives if each.type != "exception_pattern"]:
                cases.append(self._case(node, values if raised else parts(node)[:1]))
            if raised:
                handlers.append(self._case(node, raised))
        if not cases:
            raise ProgramError(at, "this `match` has no case for a value")
        return Match(at, subject if handlers else sugar.left_to_right(subject), cases, handlers)

    def _cases(self, nodes: Sequence[Node]) -> list[Case]:
        return [self._case(node, parts(node)[:1]) for node in nodes]

    def _case(self, node: Node, alternatives: Sequence[Node]) -> Case:
        inner, mark = parts(node), self._scope.mark()
        bound: dict[str, Binder] = {}
        self._guarded = case = Case(Wildcard(node.start_byte), Tuple(node.start_byte, ()))
        case.pattern = self._alternatives(alternatives[0].start_byte, alternatives, bound, None)
        self._guarded = None
        self._enter(bound.values())
        case.guard = self._clause(inner[1]) if len(inner) > 2 else None
        case.body = self._expression(inner[-1])
        self._scope.undo(mark)
        return case


def _inside(node: Node, *wrappers: str) -> Node:
    while node.type in wrappers:
        node = parts(node)[0]
    return node


def _alternatives_of(pattern: Node) -> list[Node]:
    top = _inside(pattern, "parenthesized_pattern")
    return [each for part in parts(top) for each in _alternatives_of(part)] if top.type == "or_pattern" else [top]


def _makes_module(item: Node) -> bool:
    """Whether a local `open` or `module` has a structure. At run time that is a `let`, even if it is empty."""
    module = parts(item)[-1]
    return (parts(module)[-1] if module.type == "module_binding" else module).type not in ("module_path", "module_name")


def _is_single_and_bare(definition: Node) -> bool:
    """One binding without attributes. Only such a `let` can be compiled as a `match`."""
    bindings = parts(definition)
    around = [*definition.children, *bindings[0].children]
    before_pattern = [part for part in around if part.start_byte < parts(bindings[0])[0].start_byte]
    has_attribute = any(part.type == "attribute" for part in before_pattern)
    return len(bindings) == 1 and not has_attribute and not any(part.type == "item_attribute" for part in around)


def _is_never_suspended(written: Node, body: Expression) -> bool:
    while written.type in ("parenthesized_expression", "typed_expression"):
        written = parts(written)[0]
    is_constant = isinstance(body, Constant) or (isinstance(body, Construct | Tuple) and not children(body))
    return is_constant or written.type in ("value_path", "fun_expression", "function_expression")
