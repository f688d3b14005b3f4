"""Parse a model, or one of its formulas, by the grammar in `models.lark`."""

from collections.abc import Collection, Iterator

from hflz.syntax.lalr import Token, grammar
from hflz.temporal.syntax import Node, parsed
from hflz_chc.support.source import Mistake
from hflz_systems.language.tokens import classified, used_as_names

_GRAMMAR = grammar(__file__, "models")


def words(text: str) -> Iterator[str]:
    """The tokens of a text that parses, which leaves out comments and layout."""
    return map(str, _GRAMMAR.tokens(text))


def parse(text: str) -> tuple[list[Node], Collection[str]]:
    """The declarations of a file, and the soft words that it uses as names."""
    names: set[str] = set()

    def tokens() -> list[Token]:
        names.update(used_as_names(found := list(_GRAMMAR.tokens(text))))
        return classified(found, names)

    return parsed(_GRAMMAR, text, tokens).items, names


def parse_formula(text: str, names: Collection[str]) -> Node:
    """The one formula or value that the text is."""
    first = Token("init", "INIT")
    declarations = parsed(_GRAMMAR, text, lambda: classified([first, *_GRAMMAR.tokens(text)], names)).items
    if len(declarations) > 1:
        raise Mistake(declarations[1].start, "expected the end of the formula")
    formula: Node = declarations[0].items[1]
    return formula
