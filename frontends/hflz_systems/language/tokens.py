"""Tells apart the tokens that the grammar alone cannot: names from keywords, and the two uses of `.`, `in` and `[`."""

from collections.abc import Collection, Sequence

from hflz.syntax.lalr import Token

SOFT_WORDS = frozenset(["let", "of", "leadsto", "since", "previous", "once", "historically"])
"""Each is a keyword only in a model that does not use it as a name."""

_DECLARING = ("stock", "flow", "machine")
"""Each is a keyword only before a name."""

_NAMING = frozenset(["stock", "def", "action", "flow", "machine", "mu", "nu", "->"])
_STARTS = frozenset(
    "( { - not always eventually next AG AF AX EG EF EX forall exists mu nu if enabled fired deadlock true false "  # noqa: SIM905
    "let previous once historically".split()
)
_BINDING = ("forall", "exists", "mu", "nu")


def _starts_operand(token: Token) -> bool:
    return token.type in ("NAME", "NUMBER") or token in _STARTS


def used_as_names(tokens: Sequence[Token]) -> frozenset[str]:
    """As a keyword, each of the soft words has an operand after it. Where a name is declared, it has none."""
    return frozenset(
        str(token)
        for i, token in enumerate(tokens)
        if token in SOFT_WORDS
        and (i + 1 == len(tokens) or not _starts_operand(tokens[i + 1]) or (i and tokens[i - 1] in _NAMING))
    )


def classified(tokens: Sequence[Token], names: Collection[str]) -> list[Token]:
    """The soft words among the `names` are no keywords."""
    found = [each.retyped("NAME") if each in names else each for each in tokens]
    for i in reversed(range(len(found))):
        if found[i] in _DECLARING and not any(each.type == "NAME" for each in found[i + 1 : i + 2]):
            found[i] = found[i].retyped("NAME")
    texts = [*[each if each not in names else "" for each in found], "", "", ""]
    opened: list[int] = []
    heads: list[list[str]] = [[]]
    """For each open bracket, the binders in it that wait for their `.` or their `in`."""
    for i, token in enumerate(found):
        text, waiting = texts[i], heads[-1]
        if text in ("(", "[", "{"):
            opened.append(i)
            heads.append(["forall"] if text == "(" and texts[i + 2] == ":" else [])
        elif text in (")", "]", "}") and opened:
            heads.pop()
            if texts[start := opened.pop()] == "[" and _is_list(found, start, i):
                found[start] = found[start].retyped("LIST")
        elif text in (*_BINDING, "let"):
            waiting.append(text)
        elif text in ("when", "do"):
            waiting.clear()
        elif text == "in" and waiting and texts[i - 1] != "not":
            if waiting[-1] == "let":
                found[i] = token.retyped("_WITHIN")
                waiting.pop()
            else:
                waiting[-1] = "in"
        elif text == ".":
            is_tight = i + 1 < len(found) and found[i + 1].type == "NAME" and found[i + 1].start == token.end
            if waiting and (waiting[-1] in _BINDING or (waiting[-1] == "in" and not is_tight)):
                waiting.pop()
            elif is_tight or not opened or texts[opened[-1] + 2] != "in":
                found[i] = token.retyped("FIELD")
    return found


def _is_list(tokens: Sequence[Token], start: int, end: int) -> bool:
    """An index has an operand before it, and a modality a formula after it. The next edge of a machine is none."""
    if start and (tokens[start - 1].type == "NAME" or tokens[start - 1] in (")", "]", "'")):
        return False
    after = tokens[end + 1 : end + 3]
    return not after or after[-1] in ("->", ":") or not (_starts_operand(after[0]) or after[0] in ("[", "<"))
