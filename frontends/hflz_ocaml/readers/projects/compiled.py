"""Read the metadata of compiled files: their source, their flags and the interfaces that they import."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hflz_chc.support.source import Source
from hflz_ocaml.readers.compiler.exported import Export, Json
from hflz_ocaml.readers.compiler.toolchain import Toolchain

_KINDS = (".cmt", ".cmti", ".cmi", ".cmo")


class Compiled(NamedTuple):
    """A `.cmt` or a `.cmti`. `imports` has the digest of each interface that it depends on."""

    path: Path
    source: str
    source_digest: str
    builddir: str
    arguments: Sequence[str]
    imports: Mapping[str, str]

    @staticmethod
    def described(path: Path, facts: Mapping[str, Json]) -> "Compiled":
        imports = {name: digest for name, digest in facts["imports"].items() if digest}
        source, digest = facts["source"] or "", facts["source_digest"] or ""
        return Compiled(path, source, digest, facts["builddir"], facts["arguments"], imports)

    @property
    def source_beside(self) -> Path:
        return self.path.parent / os.path.basename(self.source)

    def after(self, *flags: str) -> list[str]:
        """The values of these flags."""
        return [value for flag, value in zip(self.arguments, self.arguments[1:], strict=False) if flag in flags]

    def is_made_from(self, file: Path) -> bool:
        return (
            file.is_file() and hashlib.md5(file.read_bytes(), usedforsecurity=False).hexdigest() == self.source_digest
        )


class Unit:
    """The compiled files of one module, whose paths are `stem` and an extension.

    `aliases` has the paths that the module aliases of its interface stand for. `required` names the units that the
    linker takes with it. `unreadable` is a file that this compiler did not write, or that a failed compilation left.
    """

    def __init__(self, stem: Path, files: Mapping[str, Json]) -> None:
        self.stem, self.name = stem, stem.name[:1].upper() + stem.name[1:]
        self.unreadable = next((self.file(kind) for kind, facts in files.items() if facts is None), None)
        self.code, self.interface = [
            Compiled.described(self.file(kind), files[kind]) if files.get(kind) else None for kind in _KINDS[:2]
        ]
        self.parts = [each for each in (self.interface, self.code) if each]
        interface, linking = files.get(".cmi") or {}, files.get(".cmo") or {}
        self.digest: str | None = interface.get("digest")
        self.aliases: Mapping[str, str] = interface.get("aliases", {})
        self.imports = sorted({name for part in self.parts for name in part.imports} - {self.name})
        self.required: Sequence[str] = linking.get("required", self.imports)
        self.is_always_linked: bool = linking.get("forced", False)

    @property
    def module(self) -> str:
        """Its name within its library."""
        return self.name.rpartition("__")[2]

    def file(self, extension: str) -> Path:
        return self.stem.with_name(self.stem.name + extension)


class Catalogue:
    """Reads each compiled file once, and many in one go."""

    def __init__(self, toolchain: Toolchain) -> None:
        self.toolchain = toolchain
        self._facts: dict[Path, Json] = {}
        self._folders: dict[Path, dict[str, Unit]] = {}
        header = self._summaries([])
        self.standard_library = Path(header["library"])
        self.version: str = header["compiler"]

    def _summaries(self, files: Sequence[Path]) -> Mapping[str, Json]:
        names = Source(os.fspath(files[0].parent) if files else "", "\0".join(map(os.fspath, files)))
        return Export(self.toolchain, "summaries", names).tree().header

    def facts(self, files: Sequence[Path]) -> list[Json]:
        if new := [each for each in files if each not in self._facts]:
            self._facts.update(zip(new, self._summaries(new)["summaries"], strict=True))
        return [self._facts[each] for each in files]

    def units(self, stems: Sequence[Path]) -> list[Unit]:
        files = [[each for kind in _KINDS if (each := Path(f"{stem}{kind}")).is_file()] for stem in stems]
        self.facts([each for own in files for each in own])
        return [
            Unit(stem, {each.suffix: self._facts[each] for each in own}) for stem, own in zip(stems, files, strict=True)
        ]

    def folder(self, folder: Path) -> dict[str, Unit]:
        """All its units, by name and in that order."""
        if folder not in self._folders:
            stems = {each.with_suffix("") for each in folder.glob("*.cm[it]*") if each.suffix in _KINDS}
            self._folders[folder] = dict(sorted([(each.name, each) for each in self.units(list(stems))]))
        return self._folders[folder]


def stem_of(name: str, folders: Iterable[Path]) -> Path | None:
    """Where the compiler would find the unit of this name."""
    places = ((folder, each) for folder in folders for each in (name[:1].lower() + name[1:], name))
    return next((folder / each for folder, each in places if os.path.isfile(f"{folder}/{each}.cmi")), None)
