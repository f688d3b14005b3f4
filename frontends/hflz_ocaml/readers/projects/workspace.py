"""The source tree of a dune workspace: its libraries and executables, and the files of each. No compiler is needed."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import filter as matching
from functools import cached_property
from pathlib import Path

from hflz_chc.support.graphs import closure
from hflz_ocaml.readers.projects.dune_files import Form, field, forms_of, lists, ordered_set, values

SOURCES = (".ml", ".mli", ".mll", ".mly")
_BUILDING = ("library", "executable", "executables", "test", "tests")
_ROOT_FILES = ("dune-workspace", "dune-project")


def module_name(file: str | Path) -> str:
    stem = os.path.basename(file).partition(".")[0]
    return stem[:1].upper() + stem[1:]


class Stanza:
    """A library, or executables that share their modules. Its `folder` is in the source tree."""

    def __init__(self, workspace: "Workspace", folder: Path, form: Form) -> None:
        self.workspace, self.folder, self.form = workspace, folder, form
        self.is_library = form[0] == "library"
        self.public_names = self.values("public_name", "public_names")
        self.names = self.values("name", "names") or self.public_names or [""]

    def values(self, *fields: str) -> list[str]:
        return values(self.form, *fields)

    @property
    def objects(self) -> Path:
        """The folder of its typed trees."""
        kind = "objs" if self.is_library else "eobjs"
        return self.workspace.built(self.folder) / f".{self.names[0]}.{kind}" / "byte"

    @cached_property
    def folders(self) -> list[Path]:
        includes = self.workspace.subfolder_mode(self.folder) not in (None, "no")
        return list(self.workspace.below(self.folder)) if includes else [self.folder]

    @cached_property
    def sources(self) -> list[Path]:
        """The files of its modules that people write. With a variable in `modules`, those that it has compiled."""
        files = [each for folder in self.folders for each in sorted(folder.glob("[!.]*")) if each.suffix in SOURCES]
        files = [each for each in files if each.stem.replace("'", "").isidentifier() and each.is_file()]
        if not lists(self.form, "modules"):
            return files
        if any("%{" in each for each in self.values("modules")) and self.objects.is_dir():
            names = [module_name(each.name.rpartition("__")[2]) for each in self.objects.glob("*.cmi")]
        else:
            every = [module_name(each) for each in files]
            names = ordered_set(field(self.form, "modules"), every, lambda x: every if "%{" in x else [module_name(x)])
        return [each for each in files if module_name(each) in names]

    def libraries(self, *fields: str) -> list["Stanza"]:
        """Those of the workspace that the `fields` name, with what they need, in the order of linking."""

        def needs(stanza: Stanza) -> list[Stanza]:
            names = self.values(*fields) if stanza is self else stanza.values("implements", "libraries")
            return self.workspace.libraries_among(names)

        return [each for each in closure([self], needs) if each is not self]


class Workspace:
    """`context` is the folder in which dune mirrors the `root`."""

    def __init__(self, root: Path, context: Path | None = None) -> None:
        self.root, self.context = root, context or root / os.environ.get("DUNE_BUILD_DIR", "_build") / "default"
        self._forms: dict[Path, tuple[Form, list[Path]]] = {}
        self._ways: dict[Path, list[Path]] = {}
        self._stanzas: dict[Path, list[Stanza]] = {}

    @staticmethod
    def around(folder: Path) -> "Workspace | None":
        """The one that dune would choose, unless only a project inside that has been built."""
        candidates = [Workspace(each) for each in roots_above(folder)]
        reading = [each for each in candidates if each.reads(folder)]
        return next((each for each in reading if each.built(folder).is_dir()), reading[0] if reading else None)

    def built(self, path: Path) -> Path:
        return self.context / path.relative_to(self.root)

    def down_to(self, folder: Path) -> Sequence[Path]:
        if folder not in self._ways:
            self._ways[folder] = [x for x in (*reversed(folder.parents), folder) if x.is_relative_to(self.root)]
        return self._ways[folder]

    def _read(self, file: Path) -> tuple[Form, list[Path]]:
        if file not in self._forms:
            used: list[Path] = []
            self._forms[file] = forms_of(file, self._locate, used), used
        return self._forms[file]

    def _locate(self, file: Path) -> Path | None:
        """A file that a dune file includes may be generated."""
        is_generated = file.name not in ("dune", *_ROOT_FILES) and file.is_relative_to(self.root)
        return next(filter(os.path.isfile, [file, self.built(file)] if is_generated else [file]), None)

    def forms(self, folder: Path) -> Form:
        """The stanzas of its own dune file, and those that a `subdir` further up has for it."""
        found = list(self._read(folder / "dune")[0])
        for outer in self.down_to(folder)[:-1]:
            for stanza in lists(self._read(outer / "dune")[0], "subdir"):
                if stanza[1:2] == [folder.relative_to(outer).as_posix()]:
                    found += stanza[2:]
        return found

    def settings(self, folder: Path) -> list[Path]:
        """The files that say how a folder is built."""
        files = [each / name for each in self.down_to(folder) for name in ("dune", *_ROOT_FILES)]
        return [each for file in files for each in self._read(file)[1] if not each.is_relative_to(self.context)]

    def environments(self, folder: Path) -> list[Form]:
        """What the `env` stanzas that apply to a folder say, each for one profile."""
        contexts = lists(self._read(self.root / "dune-workspace")[0])
        forms = [self._read(self.root / "dune-workspace")[0], *map(self.forms, self.down_to(folder))]
        forms += [each for context in contexts for each in lists(context)]
        return [profile for form in forms for profile in lists(field(form, "env"))]

    def stanzas(self, folder: Path) -> list[Stanza]:
        if folder not in self._stanzas:
            self._stanzas[folder] = [Stanza(self, folder, form) for form in lists(self.forms(folder), *_BUILDING)]
        return self._stanzas[folder]

    def subfolder_mode(self, folder: Path) -> str | None:
        return next(iter(values(self.forms(folder), "include_subdirs")), None)

    def stanzas_over(self, folder: Path) -> list[Stanza]:
        """Those that may have modules in a folder."""
        home = next((each for each in reversed(self.down_to(folder)) if self.subfolder_mode(each)), None)
        return self.stanzas(home if home and self.subfolder_mode(home) != "no" else folder)

    def _listed(self, folder: Path, kind: str, names: Sequence[str]) -> list[str]:
        usual = [each for each in names if not each.startswith((".", "_"))]
        if kind == "dirs" and not lists(self.forms(folder), kind):
            return usual
        return ordered_set(field(self.forms(folder), kind), usual, lambda pattern: matching(names, pattern))

    def _entered(self, folder: Path, names: Sequence[str]) -> list[str]:
        return sorted(set(self._listed(folder, "dirs", names)) - set(self._listed(folder, "data_only_dirs", names)))

    def reads(self, folder: Path) -> bool:
        return all(self._entered(each.parent, [each.name]) for each in self.down_to(folder)[1:])

    def is_vendored(self, folder: Path) -> bool:
        return any(self._listed(each.parent, "vendored_dirs", [each.name]) for each in self.down_to(folder)[1:])

    def below(self, top: Path) -> Iterator[Path]:
        """The folders that dune reads. It follows links."""
        seen = set()
        for folder, inner, _ in os.walk(top, followlinks=True):
            seen.add(os.path.realpath(folder))
            inner[:] = [each for each in inner if os.path.realpath(os.path.join(folder, each)) not in seen]
            inner[:] = self._entered(Path(folder), inner)
            yield Path(folder)

    @cached_property
    def everything(self) -> list[Stanza]:
        return [stanza for folder in self.below(self.root) for stanza in self.stanzas(folder)]

    @cached_property
    def _libraries(self) -> dict[str, Stanza]:
        libraries = [each for each in self.everything if each.is_library]
        return {name: each for each in libraries for name in (*each.names, *each.public_names)}

    def libraries_among(self, names: Sequence[str]) -> list[Stanza]:
        return [self._libraries[name] for name in names if name in self._libraries]


def roots_above(folder: Path) -> list[Path]:
    """The folders from which dune may have been run, with its own choice first: the outermost."""
    above = [*reversed(folder.parents), folder]
    marked = [each for name in _ROOT_FILES for each in above if os.path.isfile(each / name)]
    return list(dict.fromkeys(marked)) or [each for each in above if os.path.isfile(each / "dune")][:1]


def builders_of(file: Path) -> list[Stanza]:
    """The stanzas that have a source file among their modules."""
    workspace = Workspace.around(file.parent)
    return [each for each in workspace.stanzas_over(file.parent) if file in each.sources] if workspace else []


def workspace_of(built: Path) -> Workspace | None:
    """Of a path in a build folder."""
    for context in (built, *built.parents):
        if context.parent.name == os.path.basename(os.environ.get("DUNE_BUILD_DIR", "_build")):
            root = context.parent.parent
            return Workspace(root, context) if (context / ".dune").is_dir() and roots_above(root) else None
    return None


def located(name: str) -> Path:
    """Dune takes a linked file to be where the link is."""
    path = Path(name)
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name
