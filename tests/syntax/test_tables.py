"""The parser tables are made ahead of time. lark, which makes them, is the oracle for the code that runs them."""

from random import Random

import pytest
from lark import Tree, UnexpectedCharacters, UnexpectedToken

from hflz.syntax.lalr import END, Grammar, Parser, StrayCharacter
from parser_tables import GRAMMARS, lark_for, text_of_tables

SAMPLES = {
    "NAME": ["x", "nextx", "in1"],
    "PATH": ["M.f", "g'"],
    "TYPE": ["int", "M.t"],
    "NUMBER": ["1", "20"],
    "STRING": ['"s"'],
}
NOISE = ["?", "# a comment\n", "..", "not", "]", "x", "1.5", "<="]


@pytest.mark.parametrize("path", GRAMMARS, ids=lambda path: path.stem)
def test_the_tables_are_those_of_the_grammar(path):
    is_current = path.with_suffix(".json").read_text("utf-8") == text_of_tables(path)
    assert is_current, "run `python tests/parser_tables.py`"


def random_text(grammar, rng):
    """A walk through the parser that mostly ends in a sentence, and now and then has a mistake."""
    parser, words = Parser(grammar, Tree), []
    while len(words) < 60 and not (END in (accepted := parser.accepts()) and rng.random() < len(words) / 30):
        if not (kinds := sorted(accepted & {*grammar.spellings, *SAMPLES})):
            break
        likely = [each for each in kinds if each in ("NAME", "NUMBER", "RPAR", "RSQB", "RBRACE", "DOT", "THEN", "ELSE")]
        parser.takes(kind := rng.choice(likely if likely and rng.random() < 0.6 else kinds), None)
        words.append(grammar.spellings.get(kind) or rng.choice(SAMPLES[kind]))
        if rng.random() < 0.02:
            words.append(rng.choice(NOISE))
    return "".join(word + ("" if rng.random() < 0.02 else " ") for word in words)


def ours(grammar, text, is_contextual):
    parser = Parser(grammar, Tree)
    try:
        for token in grammar.tokens(text, parser if is_contextual else None):
            if not parser.takes(token.type, token):
                return token.type, token.start, parser.accepts()
    except StrayCharacter as stray:
        return stray.args
    return parser.values[0] if parser.takes(END, None) else (END, parser.accepts())


def theirs(lark, text):
    parser = lark.parse_interactive(text)
    try:
        return parser.resume_parse()
    except UnexpectedCharacters as error:
        return (error.pos_in_stream,)
    except UnexpectedToken as error:
        place = () if error.token.type == END else (error.token.start_pos,)
        return error.token.type, *place, parser.accepts()


@pytest.mark.parametrize(("name", "lexer"), [("models", "basic"), ("specs", "contextual")])
def test_trees_and_mistakes_are_those_of_lark(name, lexer):
    path = next(each for each in GRAMMARS if each.stem == name)
    grammar, lark, rng, trees = Grammar(path.with_suffix(".json")), lark_for(path, lexer=lexer), Random(1), 0
    for _ in range(120):
        text = random_text(grammar, rng)
        found = ours(grammar, text, lexer == "contextual")
        assert found == theirs(lark, text), text
        trees += isinstance(found, Tree)
    assert 20 < trees < 110
