"""The typed trees that dune has built: which of them make up a library or an executable, and in which order."""

import os
import shlex
from collections.abc import Collection, Sequence
from itertools import pairwise
from pathlib import Path

from hflz_chc.support.graphs import closure
from hflz_chc.support.source import InputError
from hflz_ocaml.readers.compiler.units import Root
from hflz_ocaml.readers.projects.compiled import Catalogue, Compiled, Unit
from hflz_ocaml.readers.projects.dune_files import Form, atoms, field, lists, ordered_set, values
from hflz_ocaml.readers.projects.freshness import Freshness, Outdated, original_of
from hflz_ocaml.readers.projects.project import Project, client_path, library_roots, unsupported_flag
from hflz_ocaml.readers.projects.workspace import Stanza, module_name, roots_above

_CHANGING = ("-unsafe", "-noassert")
_EXECUTABLES = "Dune__exe__"


class DuneProject(Project):
    """The `stanzas` are those under verification. One of the `choose` methods completes it."""

    def __init__(self, catalogue: Catalogue, stanzas: Sequence[Stanza]) -> None:
        super().__init__(catalogue)
        self._workspace, self._targets = stanzas[0].workspace, stanzas
        self._freshness = Freshness(self._workspace)
        self._stanzas = list(dict.fromkeys([each for own in stanzas for each in (*self._needs(own), own)]))
        self._units: dict[str, Unit] = {}
        self._owners: dict[Unit, Stanza] = {}
        for stanza in self._stanzas:
            self._add(stanza)
        distinct = {tuple(part.after("-I", "-H")): part for unit in self._owners for part in unit.parts}
        included = [each for part in distinct.values() for each in self.included_by(part, self._workspace.context)]
        self.search([*[each.objects for each in reversed(self._stanzas)], *filter(self.is_installed, included)])

    def _needs(self, stanza: Stanza) -> list[Stanza]:
        """The project's own libraries, with those that its preprocessors and virtual libraries bring along."""
        named = stanza.libraries("implements", "libraries")
        rewriters = [each for own in (*named, stanza) for each in own.libraries("preprocess")]
        brought = [each for own in rewriters for each in own.libraries("ppx_runtime_libraries")]
        implemented = {each for own in named for each in self._workspace.libraries_among(own.values("implements"))}
        virtual = [] if stanza.is_library else [each for each in named if each not in implemented]
        return [*brought, *named, *[each for own in virtual for each in own.libraries("default_implementation")]]

    def _add(self, stanza: Stanza) -> None:
        try:
            self._freshness.check_stanza(stanza)
        except Outdated as outdated:
            raise self._error(outdated) from None
        units = self.catalogue.folder(stanza.objects)
        if not units and not stanza.objects.is_dir() and (stanza.sources or stanza in self._targets):
            raise self._error(Outdated(stanza.folder / "dune", "dune has not built the typed trees of this stanza"))
        for name, unit in units.items():
            if (other := self._units.get(name)) and other.code and unit.code:
                both = " and ".join([f"`{each.names[0]}`" for each in (self._owners[other], stanza)])
                raise InputError(f"{both} each have a module `{name}`; name only one", os.path.relpath(stanza.folder))
            if not other or not other.code:
                self._units[name], self._owners[unit] = unit, stanza

    def is_installed(self, folder: Path) -> bool:
        is_own = folder.is_relative_to(self._workspace.context.resolve()) or self._is_source(folder)
        return not is_own and (super().is_installed(folder) or folder.is_relative_to(self._workspace.root))

    def _is_source(self, folder: Path) -> bool:
        return folder.is_relative_to(self._workspace.root) and self._workspace.reads(folder)

    def source_of(self, compiled: Compiled) -> Path:
        return self._workspace.context / compiled.source

    def shown(self, compiled: Compiled, recorded: str) -> str:
        if not compiled.path.is_relative_to(self._workspace.context):
            return super().shown(compiled, recorded)
        written, generated = original_of(self._workspace.root / recorded), self._workspace.context / recorded
        if not written.is_file() and not generated.is_file():
            return recorded
        return os.path.relpath(written if written.is_file() else generated)

    def remedy(self, path: Path) -> str:
        return super().remedy(path) if self.is_installed(path.parent) else f"run `{self._command('build @check')}`"

    def _command(self, *actions: str) -> str:
        """`@check` leaves out the libraries that are vendored, and the folders outside the working directory."""
        workspace, root = self._workspace, self._workspace.root
        vendored = [each for each in self._stanzas if each.is_library and workspace.is_vendored(each.folder)]
        words = [os.fspath((each.folder / f"{each.names[0]}.cma").relative_to(root)) for each in vendored]
        options = [] if roots_above(root)[:1] == [root] else ["--root", "."]
        commands = [
            f"dune {each} {shlex.join(options if each == 'clean' else [*words, *options])}".strip() for each in actions
        ]
        return " && ".join(([f"cd {shlex.quote(os.path.relpath(root))}"] if root != Path.cwd() else []) + commands)

    def _error(self, outdated: Outdated) -> InputError:
        afresh = f", or else `{self._command('clean', 'build @check')}`" if outdated.by_time else ""
        message = f"{outdated.problem}; run `{self._command('build @check')}`{afresh}"
        return InputError(message, os.path.relpath(outdated.file))

    def _of(self, stanza: Stanza) -> dict[str, Unit]:
        return self.catalogue.folder(stanza.objects)

    def _unit_of(self, file: Path) -> Unit:
        """The file is a source of its module, and may be generated."""
        units = self._of(self._targets[0])
        self.check_readable([unit for unit in units.values() if unit.module == module_name(file)])
        for unit in units.values():
            source = unit.code and self._workspace.root / unit.code.source
            if source and (source.parent, module_name(source)) == (file.parent, module_name(file)):
                return unit
        raise self._error(Outdated(file, "dune has not built the typed tree of this file"))

    def choose_libraries(self) -> None:
        """All that the stanzas export."""
        for stanza in self._targets:
            for file in [each for each in stanza.sources if each.suffix != ".mli"]:
                if module_name(file) not in {unit.module for unit in self._of(stanza).values()}:
                    raise self._error(Outdated(file, "dune has not built the typed tree of this file"))
        for unit in self._link([unit for stanza in self._targets for unit in self._of(stanza).values()]):
            if (stanza := self._owners[unit]) in self._targets:
                private = list(map(module_name, stanza.values("private_modules")))
                self.roots += library_roots([unit], self._of(stanza), private)
            else:
                self.roots.append(Root(os.fspath(unit.file(".cmt")), None))
        self.entry_prefixes = [""]

    def choose_modules(self, files: Sequence[Path]) -> None:
        """The executable whose main module is the first file, and else what these modules export."""
        stanza, chosen, prefixes = self._targets[0], list(map(self._unit_of, files)), []
        mains = [] if stanza.is_library else [(stanza.folder, module_name(each)) for each in stanza.names]
        is_main = (files[0].parent, module_name(files[0])) in mains
        for unit in self._link(chosen):
            path = os.fspath(unit.file(".cmt"))
            if is_main and unit in chosen:
                interface = unit.interface and original_of(self._workspace.root / unit.interface.source)
                self.roots.append(Root(path, "", ignores_interface=self._is_automatic(interface)))
            elif is_main or self._owners[unit] is not stanza:
                self.roots.append(Root(path, None))
            else:
                name = None if stanza.is_library else unit.name.removeprefix(_EXECUTABLES).replace("__", ".")
                prefix = f"{name or client_path(unit.name, self._of(stanza)) or unit.name}."
                self.roots.append(Root(path, prefix, is_visible=unit in chosen or not unit.name.endswith("__")))
                prefixes += [prefix] if unit in chosen else []
        self.entry_prefixes = None if is_main else prefixes

    def _is_automatic(self, interface: Path | None) -> bool:
        return interface is not None and self._freshness.is_automatic(interface)

    def _link(self, start: Sequence[Unit]) -> list[Unit]:
        """Check these units and all that they depend on. Returns those that the linker takes, in its order."""
        units, self.links_all = self._units, any(map(_links_all, self._targets))
        start = [units[unit.name] for unit in start]
        modules = [] if self._targets[0].is_library else closure(start, self._mentioned)
        forced = [
            unit
            for unit, stanza in self._owners.items()
            if stanza.is_library and (self.links_all or unit.is_always_linked or _links_all(stanza))
        ]
        needed = closure([*start, *modules, *forced], lambda unit: [units[x] for x in unit.required if x in units])
        self.own = closure(needed, lambda unit: [units[name] for name in unit.imports if name in units])
        self._check_units()
        archives = [each for each in self._stanzas if each.is_library]
        archived = [unit for each in archives for unit in self._archive(each)]
        linked = {unit for unit in needed if unit.code}
        owners = dict.fromkeys([self._owners[unit] for unit in linked])
        foreign = [each for each in owners if lists(each.form, "foreign_stubs", "c_names")]
        self.stubs = sorted({file for each in foreign for folder in each.folders for file in folder.glob("*.[ch]")})
        ordered = [unit for unit in (*archived, *modules) if unit in linked]
        return closure(ordered, lambda unit: [units[x] for x in unit.required if units.get(x) in linked])

    def _archive(self, library: Stanza) -> list[Unit]:
        """Dune sorts the modules by their needs, starting from the last in the alphabet."""
        return closure(reversed(self._of(library).values()), self._mentioned)

    def _mentioned(self, unit: Unit) -> list[Unit]:
        """The modules of its stanza that ocamldep has found for it. By these, dune orders the modules that it links."""
        siblings = self.catalogue.folder(unit.stem.parent)
        listing = unit.stem.parent.with_name(f"{unit.stem.name}.impl.all-deps")
        wrapper = unit.name.rpartition("__")[0]
        if not listing.is_file():
            return [siblings[name] for name in unit.imports if name in siblings]
        names = map(module_name, listing.read_text("utf-8", "replace").split())
        found = [siblings.get(f"{wrapper or unit.name}__{name}") or siblings.get(name) for name in names]
        return list(filter(None, found))

    def _check_units(self) -> None:
        self.check_readable(self.own)
        imported = {name for unit in self.own for name in unit.imports} - self._units.keys()
        lacking = {name.rpartition("__")[2] for name in imported if not self.stem_of(name)}
        try:
            for file in [each for stanza in self._stanzas for each in stanza.sources if module_name(each) in lacking]:
                raise Outdated(file, "dune has not built the typed tree of this file")
            for unit in self.own:
                if not unit.parts:
                    raise Outdated(unit.file(".cmt"), "dune has not built this typed tree")
                self._freshness.check_unit(self._owners[unit], unit)
                self._check_flags(self._owners[unit], unit.code)
        except Outdated as outdated:
            raise self._error(outdated) from None
        self.check([part for unit in self.own for part in unit.parts])

    def _check_flags(self, stanza: Stanza, code: Compiled | None) -> None:
        """A typed tree comes from `ocamlc`, so it does not show the flags of native code."""
        if not code or code.source.endswith(".ml-gen"):
            return
        is_development, file = "-opaque" in code.arguments, stanza.folder / "dune"
        profiles = self._workspace.environments(stanza.folder)
        forms = [stanza.form, *[each for each in profiles if each[0] == "_" or (each[0] == "dev") == is_development]]
        for name in "ocamlopt_flags", "ocamlc_flags":
            for flag in [each for form in forms for each in _flags(form, name) if each in _CHANGING]:
                raise unsupported_flag(flag, os.path.relpath(file), f" in `{name}`")
        written, mentioned = _flags(stanza.form, "flags"), atoms([stanza.form, *profiles])
        opened = [module for flag, module in pairwise(written) if flag == "-open"]
        lacks = [each for each in (*opened, *_among(_CHANGING, written)) if each not in code.arguments]
        is_computed = any("%{" in each for form in forms for each in values(form, "flags"))
        extra = [each for each in _among(_CHANGING, code.arguments) if each not in mentioned and not is_computed]
        if [each for each in lacks if "%{" not in each] or extra:
            raise Outdated(file, "the flags have changed since the typed trees were built")


def _flags(form: Form, name: str) -> list[str]:
    return ordered_set(field(form, name), [], lambda flag: [flag])


def _among(wanted: Sequence[str], words: Collection[str]) -> list[str]:
    return [each for each in wanted if each in words]


def _links_all(stanza: Stanza) -> bool:
    return "-linkall" in stanza.values("flags", "link_flags", "library_flags", "ocamlc_flags", "ocamlopt_flags")
