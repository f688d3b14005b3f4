"""A program of several compiled units, and how it is read."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from hflz_chc.support.source import InputError
from hflz_ocaml.ir.builds import Build
from hflz_ocaml.ir.places import Places
from hflz_ocaml.ir.units import Reading
from hflz_ocaml.readers.compiler.exported import Tree
from hflz_ocaml.readers.compiler.finding import WITH_THE_COMPILER, Finder, Linking
from hflz_ocaml.readers.compiler.units import Root, read_units
from hflz_ocaml.readers.projects.compiled import Catalogue, Compiled, Unit, stem_of
from hflz_ocaml.readers.projects.findlib import Package, Packages, meta_over
from hflz_ocaml.readers.projects.linked import Linked
from hflz_ocaml.readers.projects.recipes import Rebuilder, source_file


class Project:
    """By itself, it stands for compiled files whose sources lie beside them, if anywhere."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, self.packages = catalogue, Packages(catalogue.standard_library)
        self.roots: list[Root] = []
        """The units whose top levels run, in the order of linking."""
        self.own: list[Unit] = []
        """The units that are not installed and that the roots depend on. A replay compiles them again."""
        self.folders: list[Path] = []
        """Where all units are found."""
        self.entry_prefixes: list[str] | None = None
        """The entry points are the exported functions whose names start so. `None` chooses as for a script."""
        self.facts: dict[str, str] = {}
        """What reports say about it."""
        self.links_all = False
        """Whether the linker is known to take every unit of the libraries."""
        self.stubs: list[Path] = []
        self.loaded: Collection[Path] = ()
        """The compiled files that its reading has needed."""
        self.trees: dict[str, Tree] = {}
        """Those that have been exported. Its parts share them."""
        self._stems: dict[str, Path | None] = {}

    def search(self, folders: Iterable[Path]) -> None:
        """Add these folders, and those of the installed libraries that they need."""
        given = [each for each in dict.fromkeys(folders) if each not in self.folders]
        needed = [package.folder for package in self.packages.needed_by(filter(self.is_installed, given))]
        found = [each for folder in (*given, *needed) for each in (folder, folder / ".private") if each.is_dir()]
        self.folders, self._stems = list(dict.fromkeys([*self.folders, *found])), {}

    def stem_of(self, name: str) -> Path | None:
        if name not in self._stems:
            standard = [self.catalogue.standard_library / each for each in WITH_THE_COMPILER]
            self._stems[name] = stem_of(name, [*self.folders, *standard])
        return self._stems[name]

    def is_installed(self, folder: Path) -> bool:
        return folder.is_relative_to(self.catalogue.standard_library.resolve()) or meta_over(folder) is not None

    def included_by(self, compiled: Compiled, start: Path) -> list[Path]:
        """The folders that the compiler was given, when it ran in `start`."""
        standard = self.catalogue.standard_library
        return [
            (standard / each[1:] if each[:1] == "+" else start / each).resolve() for each in compiled.after("-I", "-H")
        ]

    def source_of(self, compiled: Compiled) -> Path:
        """Where the file should be that the compiler read."""
        return compiled.source_beside

    def shown(self, compiled: Compiled, recorded: str) -> str:
        """The name in reports of a file that the places of a typed tree mention."""
        beside = compiled.path.with_name(os.path.basename(recorded) or "?")
        if not beside.is_file():
            return recorded
        return os.fspath(beside) if self.is_installed(beside.parent) else os.path.relpath(beside)

    def remedy(self, path: Path) -> str:
        """For a compiled file that is missing or stale."""
        if self.is_installed(path.parent):
            return "install its library again"
        return "compile it again, with `ocamlc -bin-annot`"

    def stale(self, file: Path, problem: str, compiled: Path | None = None) -> InputError:
        name = os.fspath(file) if self.is_installed(file.parent) else os.path.relpath(file)
        return InputError(f"{problem}; {self.remedy(compiled or file)}", name)

    def check_readable(self, units: Iterable[Unit]) -> None:
        for file in filter(None, [unit.unreadable for unit in units]):
            causes = "another version of the compiler wrote it, its compilation failed, or it is damaged"
            raise self.stale(file, f"OCaml {self.catalogue.version} cannot read this file: {causes}")

    def check(self, parts: Sequence[Compiled]) -> None:
        """That they were typed against the interfaces that are there now, and mean what their typed trees say."""
        names = {name for part in parts for name in part.imports}
        stems = {name: stem for name in sorted(names) if (stem := self.stem_of(name))}
        interfaces = dict(
            zip(stems, self.catalogue.facts([Path(f"{each}.cmi") for each in stems.values()]), strict=True)
        )
        for part in parts:
            for name in sorted(part.imports.keys() & interfaces.keys()):
                if (interfaces[name] or {}).get("digest") != part.imports[name]:
                    problem = f"this was compiled against another interface of `{name.replace('__', '.').rstrip('.')}`"
                    raise InputError(f"{problem}; {self.remedy(part.path)}", self.shown(part, part.source))
            if "-unsafe" in part.arguments:
                raise unsupported_flag("-unsafe", self.shown(part, part.source))

    def read(self, places: Places, overflow: bool, for_clients: bool = False) -> Reading:
        if not self.roots:
            raise InputError("there is no implementation here, only interfaces", places.source.name)
        finder = _Finder(self)
        reading = read_units(finder, self.roots, places, overflow, for_clients)
        typed = list(finder.typed.values())
        self.check(typed)
        self.loaded = [*[each.path for each in typed], *finder.interfaces]
        digests = sorted([f"{each.path.name} {each.source_digest} {sorted(each.imports.items())}" for each in typed])
        files = {part.path: source_file(unit, part, self.source_of(part)) for unit in self.own for part in unit.parts}
        rebuilder = Rebuilder(self.catalogue, self.roots, self.own, files, self._libraries, self.stubs, finder.shown)
        build = Build(
            ascii(digests).encode(), finder.shown.keys(), {**self.facts, **_about(finder.interfaces)}, rebuilder.recipe
        )
        if self.entry_prefixes is None:
            return reading._replace(build=build)
        entries = [path for path in reading.exports if path.startswith(tuple(self.entry_prefixes))]
        return reading._replace(build=build, entry_points=entries)

    def export(self, parts: Iterable["Project"]) -> None:
        """It is quicker to get the trees of several of its parts at once."""
        _Finder(self).read_all([root.path for part in parts for root in part.roots])

    def linked(self) -> Linked:
        own = {unit.stem: unit for unit in self.own}
        stems = [Path(root.path).with_suffix("") for root in self.roots]
        start = [own[each] for each in stems if each in own] + self.catalogue.units([x for x in stems if x not in own])
        return Linked(self.catalogue, start, self._libraries(), filter(self.is_installed, self.folders), self.links_all)

    def _libraries(self) -> list[Package]:
        return self.packages.needed_by(filter(self.is_installed, self.folders))


class _Finder(Finder):
    """Notes what is read."""

    def __init__(self, project: Project) -> None:
        catalogue, self._project = project.catalogue, project
        super().__init__(catalogue.toolchain, os.fspath(catalogue.standard_library), list(map(str, project.folders)))
        self.trees = project.trees
        self.typed: dict[Tree, Compiled] = {}
        self.interfaces: list[Path] = []
        self.shown: dict[str, Compiled] = {}

    def read_all(self, paths: Sequence[str]) -> list[Tree]:
        try:
            trees = super().read_all(paths)
        except InputError as error:
            raise self._project.stale(Path(error.file), error.message) from None
        for path, tree in zip(paths, trees, strict=True):
            if "structure" in tree.header:
                self.typed[tree] = Compiled.described(Path(path), tree.header)
            else:
                self.interfaces.append(Path(path))
        return trees

    def linking(self) -> Linking:
        return self._project.linked()

    def file_names(self, tree: Tree) -> Sequence[str]:
        names = [self._project.shown(self.typed[tree], each) for each in tree.header["files"]]
        self.shown.update(dict.fromkeys(names, self.typed[tree]))
        return names


def _about(interfaces: Collection[Path]) -> dict[str, str]:
    """A module that is only an interface has no code that could be missing."""
    with_code = [each for each in interfaces if any(each.with_suffix(kind).exists() for kind in (".cmx", ".cmo"))]
    names = sorted({each.name[0].upper() + each.stem[1:].partition("__")[0] for each in with_code})
    return {"opaque for lack of typed trees": ", ".join(names)} if names else {}


def unsupported_flag(flag: str, file: str, how: str = "") -> InputError:
    return InputError(f"this is compiled with `{flag}`{how}, which changes what it means; build it without", file)


def client_path(name: str, units: Mapping[str, Unit]) -> str | None:
    """How clients write a unit of a library, unless the library's main module hides it."""
    outer = name.rpartition("__")[0]
    if outer not in units:
        return None if name.endswith("__") else name
    aliases = [alias for alias, path in units[outer].aliases.items() if path.replace("__.", "__") == name]
    return f"{start}.{aliases[0]}" if aliases and (start := client_path(outer, units)) else None


def library_roots(units: Sequence[Unit], library: Mapping[str, Unit], private: Collection[str] = ()) -> list[Root]:
    """For a whole library. What the main module hides may still be exported by it, under another name."""
    paths = [(unit, client_path(unit.name, library)) for unit in units]
    return [
        Root(os.fspath(unit.code.path), f"{path or unit.name}.", bool(path) and unit.module not in private)
        for unit, path in paths
        if unit.code
    ]
