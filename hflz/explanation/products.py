"""A proof about the product of a program with an automaton, in the names of the program."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from hflz.explanation.frames import origin_of


def relabelled(lines: Sequence[str], labels: Mapping[str, str]) -> list[str]:
    """With its label for each equation. The later copies of one get `/2`, `/3`, ..."""
    given: dict[str, str] = {}
    counts: Counter[str] = Counter()

    def label(word: re.Match[str]) -> str:
        if word[0] not in given and (own := labels.get(origin_of(word[0], labels))):
            counts[own] += 1
            given[word[0]] = own + (f"/{counts[own]}" if counts[own] > 1 else "")
        return given.get(word[0], word[0])

    return [re.sub(r"(?<![\w'])[A-Z][\w']*", label, line.removeprefix("# ")) for line in lines]
