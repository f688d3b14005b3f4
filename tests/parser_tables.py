"""Make the tables of `hflz.syntax.lalr` with lark. Run `python tests/parser_tables.py` after changing a grammar."""

import json
from pathlib import Path

from lark import Lark
from lark.parsers.lalr_analysis import Shift

ROOT = Path(__file__).parents[1]
_TEMPORAL = ROOT / "hflz/temporal/formulas.lark"

GRAMMARS = {
    ROOT / "hflz/syntax/equations.lark": [],
    ROOT / "frontends/hflz_systems/language/models.lark": [_TEMPORAL],
    ROOT / "frontends/hflz_ocaml/temporal/specs.lark": [_TEMPORAL],
}
"""Each with the grammars that it extends."""


def lark_for(path, **options):
    return Lark("".join(each.read_text("utf-8") for each in (*GRAMMARS[path], path)), parser="lalr", **options)


def _shape(rule):
    """As lark's trees have it: no anonymous tokens, `None` for an absent `[option]`, and `_rules` spliced in."""
    shape, symbols = [], enumerate(rule.expansion)
    for is_absent in rule.options.empty_indices or [False] * len(rule.expansion):
        if is_absent:
            shape.append(None)
            continue
        position, symbol = next(symbols)
        if not symbol.is_term:
            shape.append([position] if symbol.name.startswith("_") else position)
        elif rule.options.keep_all_tokens or not symbol.filter_out:
            shape.append(position)
    return shape


def _rule(rule):
    passes_on = rule.options.expand1 and not rule.alias
    return [rule.origin.name, len(rule.expansion), rule.alias or rule.origin.name, passes_on, _shape(rule)]


def _tables(lark):
    """States and rules are numbered in the order in which they are met, since lark's own order varies."""
    table = lark.parser.parser.parser.parse_table
    order, rules, states = [table.start_states["start"], table.end_states["start"]], [], []
    for state in order:
        groups = {}
        for symbol, (action, target) in sorted(table.states[state].items()):
            known = order if action is Shift else rules
            if target not in known:
                known.append(target)
            groups.setdefault(order.index(target) if action is Shift else ~rules.index(target), []).append(symbol)
        states.append(",".join(" ".join([str(action), *symbols]) for action, symbols in groups.items()))
    terminals = sorted(lark.terminals, key=lambda each: (-len(each.pattern.value), each.name))
    for each in terminals:  # Only then does lark, too, try the regular expressions first.
        assert not each.priority and not each.pattern.flags
        assert each.pattern.type == "str" or each.pattern.max_width > 99
    patterns = {each.name: each.pattern.value for each in terminals if each.pattern.type == "re"}
    spellings = {each.name: each.pattern.value for each in terminals if each.pattern.type == "str"}
    return {"patterns": patterns, "spellings": spellings, "rules": list(map(_rule, rules)), "states": states}


def text_of_tables(path):
    parts = []
    for name, table in _tables(lark_for(path)).items():
        rows = "[\n" + ",\n".join(map(json.dumps, table)) + "\n]" if isinstance(table, list) else json.dumps(table)
        parts.append(f'"{name}": {rows}')
    return "{\n" + ",\n".join(parts) + "\n}\n"


if __name__ == "__main__":
    for grammar in GRAMMARS:
        grammar.with_suffix(".json").write_text(text_of_tables(grammar), "utf-8")
