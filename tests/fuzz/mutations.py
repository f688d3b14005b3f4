"""Changes to a text that keep most of its structure, so that a mutant gets past the parser often."""

import re
from collections import defaultdict
from functools import lru_cache

TOKEN = re.compile(r"\w+|\s+|[-+*/\\<>=:|&!]+|.", re.DOTALL)

_ODD = [
    *"0 -1 1 00 1.5 1. 1e999 99999999999999999999 4611686018427387904 0x10 ٣ ² é λ".split(),  # noqa: SIM905
    *"""( ) () [ ] [] { } {} " "" ' | || _ . , ; : # % \\ /* */ (* *) null true NaN""".split(),  # noqa: SIM905
    *["", " ", "\n", "\t", "\0", "\f", "\x85", "\xa0", "\u2028", "\ufeff", "\udcff"],
]


@lru_cache(maxsize=2000)
def bracketed(text):
    """The kind, start and end of each token, line and group in brackets."""
    spans, opened = [], []
    for found in TOKEN.finditer(text):
        token = found[0]
        if token in "([{":
            opened.append(found.start())
        elif token in ")]}" and opened:
            spans.append((token, opened.pop(), found.end()))
        elif not token.isspace():
            spans.append(("number" if token.isdigit() else "word" if token[0].isalnum() else "sign", *found.span()))
    for kind, pattern in ("line", r".*\n"), ("string", r'"(?:[^"\\\n]|\\.)*"'):
        spans += [(kind, *found.span()) for found in re.finditer(pattern, text)]
    return spans


@lru_cache(maxsize=2000)
def ocaml_nodes(text):
    """The nodes of the syntax tree. All expressions are of one kind, and so are all patterns, types and phrases."""
    import tree_sitter_ocaml
    from tree_sitter import Language, Parser

    # With one byte for each character, the offsets are those of the text.
    nodes = [Parser(Language(tree_sitter_ocaml.language_ocaml())).parse(text.encode("ascii", "replace")).root_node]
    for node in nodes:
        nodes += node.named_children
    leaves = dict.fromkeys(["value_path", "number", "unit", "string", "boolean"], "expression")
    return [(leaves.get(node.type, node.type.rpartition("_")[2]), *node.byte_range) for node in nodes[1:]]


class Mutator:
    """Takes new parts from the text itself and from the `seeds`. `spans` finds the parts of a text."""

    def __init__(self, seeds, spans):
        self._spans = spans
        parts = defaultdict(dict)
        for seed in seeds:
            for kind, start, end in spans(seed):
                parts[kind][seed[start:end]] = None
        self._parts = {kind: list(texts) for kind, texts in parts.items()}

    def mutate(self, text, random):
        for _ in range(random.choice([1, 1, 1, 2, 3])):
            text = self._once(text, random)
        return text

    def _once(self, text, random):
        spans = self._spans(text) if random.random() < 0.8 else bracketed(text)
        kind, start, end = random.choice(spans or [("word", 0, 0)])
        old = text[start:end]
        own = [text[i:j] for each, i, j in spans if each == kind] or [old]
        alike = random.choice(self._parts.get(kind, own))
        other = random.choice(random.choice(list(self._parts.values())))
        odd = random.choice(_ODD)
        choices = [*random.choices(own, k=4), alike, alike, alike, other, odd, old + odd, "", f"{old} {old}"]
        return text[:start] + random.choice([*choices, f"{alike} {old}", f"{old} {other}", f"({old})"]) + text[end:]


def shrink(text, fails):
    """Leave out runs of tokens for as long as the rest still `fails`."""
    tokens = TOKEN.findall(text)
    size = len(tokens) // 2
    while size:
        at = 0
        while at < len(tokens):
            if fails("".join(rest := tokens[:at] + tokens[at + size :])):
                tokens = rest
            else:
                at += size if size > 8 else 1
        size = size // 2 if size > 8 else size - 1
    return "".join(tokens)
