"""The grammar of models, around that of formulas."""

from collections.abc import Collection, Iterator
from functools import cache

from lark import Lark, Token

from hflz.temporal.syntax import Node, parsed, parser_with
from hflz_chc.support.source import Mistake
from hflz_systems.language.tokens import classified, used_as_names

_GRAMMAR = r"""
start: declaration*
!declaration: "type" NAME "=" type -> alias
    | ("param" | "var") slots ":" type ["=" formula] -> variable
    | "stock" slots ["=" formula] -> stock
    | "init" formula -> init
    | "def" NAME parameters "=" formula -> definition
    | "action" NAME parameters body -> action
    | "flow" NAME parameters ":" end "->" end "by" formula body -> flow
    | "machine" NAME "{" edges "}" -> machine
    | ["soft"] "assume" [NAME ":"] formula -> assumption
    | ["strongly"] "fair" references -> fairness
    | "spec" NAME ":" formula -> spec
slots: slot ("," slot)*
slot: NAME ("[" type ("," type)* "]")?
?type: sum | sum ".." sum -> range | container
container: sum "of" type
parameters: ("(" binder ("," binder)* ")")?
body: lets ["when" formula] ["do" effects]
lets: (binding _WITHIN?)*
binding: "let" NAME "=" formula
effects: effect ("," effect)*
!effect: target (":=" | "+=" | "-=") (formula | "any")
    | "forall" binders "." effect -> each
    | "if" formula "then" effect ["else" effect] -> branch
    | "(" effects ")" -> block
    | binding _WITHIN effects -> scoped
!?target: cell | target FIELD NAME -> field | target "[" formula "]" -> element
?end: cell | OUTSIDE
edges: edge+
edge: [NAME ":"] NAME "->" NAME body
references: reference ("," reference)*
reference: NAME ("(" formula ("," formula)* ")")?
!filter: ["not"] references

%extend binder: names "in" sum -> among | names "in" sum ".." sum -> among
%extend comparison: sum "in" sum -> member
    | sum "not" "in" sum -> absent
    | sum "in" sum ".." sum -> within
%extend operand: "if" formula "then" formula "else" formula -> conditional
    | ("enabled" | "fired") reference -> event
    | binding _WITHIN formula -> let
%extend primary: "deadlock" -> constant
    | primary "'" -> primed
    | primary FIELD NAME -> field
    | primary "[" formula "]" -> element
    | LIST (formula ("," formula)*)? "]" -> list
    | "{" (formula ("," formula)*)? "}" -> set
    | "{" entry ("," entry)* "}" -> record
    | NAME "(" formula ("," formula)* ")" -> call
    | NAME "(" NAME ":" type ("," NAME ":" type)* "." formula ")" -> aggregate
    | NAME "(" formula "." formula ")" -> total
!cell: NAME ("[" formula ("," formula)* "]")?
entry: NAME ":" (formula | span | container)
span: sum ".." sum -> range

%declare FIELD LIST _WITHIN
OUTSIDE: "outside"
NAME: /[^\W\d]\w*/
NUMBER: /[0-9]+(\.[0-9]+)?/
"""


@cache
def _parser() -> Lark:
    return parser_with(_GRAMMAR, "basic")


def words(text: str) -> Iterator[str]:
    """The tokens of a text that parses, which leaves out comments and layout."""
    return map(str, _parser().lex(text))


def parse(text: str) -> tuple[list[Node], Collection[str]]:
    """The declarations of a file, and the soft words that it uses as names."""
    names: set[str] = set()

    def tokens() -> list[Token]:
        names.update(used_as_names(found := list(_parser().lex(text))))
        return classified(found, names)

    return parsed(_parser(), text, tokens).items, names


def parse_formula(text: str, names: Collection[str]) -> Node:
    """The one formula or value that the text is."""
    first = Token("INIT", "init", start_pos=0, end_pos=0)
    declarations = parsed(_parser(), text, lambda: classified([first, *_parser().lex(text)], names)).items
    if len(declarations) > 1:
        raise Mistake(declarations[1].start, "expected the end of the formula")
    formula: Node = declarations[0].items[1]
    return formula
