"""Digests of code that leave out its places, so that an edit changes only those of the code that depends on it."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from hflz_ocaml.audit.verdicts.sites import Site
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Binder, Definition
from hflz_ocaml.ir.types import Declaration, Type, constituents, type_parts
from hflz_ocaml.ir.units import Reading

_DETAILS = {
    core.Constant: ("value",),
    core.Interval: ("low", "high"),
    core.Primitive: ("name",),
    core.Get: ("position",),
    core.Set: ("position",),
}


class Digests:
    """They only say which searches are worth repeating. No verdict rests on them."""

    def __init__(self, reading: Reading, sites: Collection[Site]) -> None:
        self._code: dict[Binder, str] = {}
        self._declarations: dict[Declaration, str] = {}
        self._kinds: dict[type, tuple[str, Sequence[str]]] = {}
        holders: dict[int, str] = dict.fromkeys([site.at for site in sites], "")
        for unit in reading.units:
            nodes = [node for _, value in unit.bindings for node in traversal.walk(value)]
            bound = [part for pattern, _ in unit.bindings for part in core.subpatterns(pattern)]
            parts = [*bound, *nodes, *traversal.all_patterns(nodes)]
            own = digest(self._words(unit, parts))
            self._code.update(dict.fromkeys(unit.binders, own))
            holders.update({part.at: own for part in parts if part.at in holders})
        views = defaultdict(list)
        for name, export in reading.exports.items():
            views[export.binder].append((name, self._type(export.type)))
        self._variables = self._code | {each: digest([self._code.get(each), views[each]]) for each in views}
        self.holders = {site: holders[site.at] for site in sites}
        """For each site, the digest of the definition that it is in."""
        counts, self.sites = Counter[str](), dict[Site, str]()
        for site in sorted(sites):
            counts[holder := holders[site.at]] += 1
            self.sites[site] = f"{holder}.{counts[holder]}"
        self.everything = {*self._variables.values(), *holders.values()}
        self.whole = digest(sorted([*self.everything, *self.sites.values()]))

    def of(self, variables: Iterable[Binder]) -> set[str]:
        """Each stands for a top-level variable, what clients see of it, and all that it mentions."""
        return {self._variables[each] for each in variables if each in self._variables}

    def _words(self, unit: Definition, parts: Sequence[object]) -> list[object]:
        words: list[object] = [self._type(each.type) for each in unit.binders]
        for node in parts:
            kind, details = self._kinds.get(type(node)) or self._kind(type(node))
            words.append(kind)
            fields = vars(node)
            if binder := fields.get("binder"):
                words.append(self._code.get(binder, binder.name))
                continue
            if constructor := fields.get("constructor"):
                words += constructor.name, self._declaration(constructor.declaration)
            for name in details:
                words.append(fields[name])
            words.append(len(fields.get("args") or fields.get("items") or fields.get("cases") or ()))
        return words

    def _kind(self, kind: type) -> tuple[str, Sequence[str]]:
        details = [name for base, names in _DETAILS.items() if issubclass(kind, base) for name in names]
        return self._kinds.setdefault(kind, (kind.__name__, details))

    def _type(self, type: Type) -> list[object]:
        parts = type_parts([type])
        return [_shape(parts), *[self._declaration(each.declaration) for each in parts if each.declaration]]

    def _declaration(self, root: Declaration) -> str:
        """With all the declarations that it mentions, and how much of them clients see."""
        if root not in self._declarations:
            parts = constituents([root.of(*root.params)])
            declarations = dict.fromkeys([each.declaration for each in parts if each.declaration])
            self._declarations[root] = digest([_shape(parts), *map(_outline, declarations)])
        return self._declarations[root]


def _shape(parts: Sequence[Type]) -> list[object]:
    numbers = {part: number for number, part in enumerate(parts)}
    return [(part.name, part.label, [numbers[each.resolved()] for each in part.args]) for part in parts]


def _outline(declaration: Declaration) -> object:
    cases = [(each.name, [field[1:] for field in each.fields]) for each in declaration.constructors]
    visibility = (
        declaration.hidden,
        declaration.is_coercible,
        declaration.has_other_sources,
        sorted(declaration.privacy),
    )
    return declaration.prefix, cases, visibility


def digest(words: Sequence[object]) -> str:
    return hashlib.blake2b(ascii(words).encode(), digest_size=8).hexdigest()
