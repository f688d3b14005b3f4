"""Find the units of installed libraries that the linker takes, whether or not any code that is reached names them."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from hflz_chc.support.graphs import closure, reachable
from hflz_ocaml.readers.compiler.finding import Linking
from hflz_ocaml.readers.projects.compiled import Catalogue, Unit
from hflz_ocaml.readers.projects.findlib import Package


class Linked(Linking):
    """`start` has the units that are known to run."""

    def __init__(
        self,
        catalogue: Catalogue,
        start: Sequence[Unit],
        packages: Sequence[Package],
        folders: Iterable[Path],
        links_all: bool,
    ) -> None:
        self._required: dict[str, Sequence[str]] = {}
        self._exact: dict[str, Sequence[str]] = {}
        """Without bytecode only the imports of a unit are known, and the linker may take fewer."""
        self._certain, possible = [unit.name for unit in start], list[str]()
        standard = catalogue.standard_library.resolve()
        archives = list(dict.fromkeys([file for package in packages for file in _archives(package, standard)]))
        rivals = Counter(file.parent for file in archives)  # A folder does not show which of its archives are given.
        for file, members in zip(archives, catalogue.facts(archives), strict=True):
            for each in members or ():
                self._required[each["name"]] = self._exact[each["name"]] = each["required"]
                if links_all or each["forced"]:
                    (self._certain if rivals[file.parent] == 1 else possible).append(each["name"])
        stems = [
            each.with_suffix("") for folder in folders if folder != standard for each in sorted(folder.glob("*.cmi"))
        ]
        loose = catalogue.units([each for each in stems if each.name[:1].upper() + each.name[1:] not in self._required])
        for unit in [*filter(_has_code, loose), *start]:
            if unit.name not in self._required:
                self._required[unit.name] = unit.required
                possible.append(unit.name)  # Outside an archive, a unit is linked whenever it is given.
                if unit.file(".cmo").is_file():
                    self._exact[unit.name] = unit.required
        taken = reachable(self._required, [*self._certain, *possible]) & self._required.keys()
        listed = [name for name in self._required if name in taken]
        self.order = closure(listed, lambda name: filter(taken.__contains__, self._required[name]))

    def users_of(self, names: Collection[str]) -> list[str]:
        found = set(names)
        for name in self.order:
            if not found.isdisjoint(self._required[name]):
                found.add(name)
        return [name for name in self.order if name in found]

    def certain(self, reached: Iterable[str]) -> set[str]:
        return reachable(self._exact, [*self._certain, *reached])


def _has_code(unit: Unit) -> bool:
    return bool(unit.code) or any(unit.file(kind).is_file() for kind in (".cmo", ".cmx"))


def _archives(package: Package, standard: Path) -> list[Path]:
    """Where a `META` file names none, those in its folder count."""
    named = [package.folder / f"{each}.cma" for each in package.archives]
    return list(
        filter(Path.is_file, named if named or package.folder == standard else sorted(package.folder.glob("*.cma")))
    )
