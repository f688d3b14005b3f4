"""The modules of a dune project that a file sees. Such a module hides the library's module of the same name."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from hflz_ocaml.ir.core import ProgramError

_Form = list["str | _Form"]

_TOKEN = r';.*|"(?:[^"\\]|\\[\s\S])*"|[()]|[^\s()";]+'
_SOURCES = (".ml", ".mli", ".mll", ".mly")
_BUILDING = ("library", "executable", "executables", "test", "tests")
_CHANGING_SCOPE = ("-open", "-nopervasives", "-nostdlib")


class Project:
    """What dune makes visible in `file`. Where its rules are not followed in full, a module counts as visible."""

    def __init__(self, file: str) -> None:
        self._file = Path(os.path.abspath(file))
        self._folders: list[Path] = []
        for folder in self._file.parents:
            self._folders.append(folder)
            if (folder / "dune-project").exists():
                break
        self._home = self._find_home()
        self._stanzas = self._stanzas_in(self._home) if self._home else []
        building = [stanza for stanza in self._stanzas if stanza[0] in _BUILDING]
        own = _module_name(self._file)
        self._builders = [each for each in building if own in (_listed_modules(each) or [own])]

    def check_flags(self) -> None:
        """Refuses the flags that change what the names of the library mean."""
        settings = [each for folder in self._folders for each in self._stanzas_in(folder) if each[0] == "env"]
        settings += [each for folder in self._folders for each in _forms(folder / "dune-workspace")]
        for atom in _atoms([*self._builders, *settings]) if self._home else ():
            if atom.partition("=")[0] in _CHANGING_SCOPE:
                message = f"dune compiles this file with `{atom}`, which changes what its names mean"
                raise ProgramError(0, f"{message}; reading a project is not supported")

    def neighbour(self, module: str) -> str | None:
        """The path of the file that this module name means, if it means one."""
        found = self._modules.get(module)
        return os.path.relpath(found, self._file.parent) if found else None

    def _find_home(self) -> Path | None:
        """The folder whose stanzas build the file. A script has none."""
        for folder in self._folders:
            if mode := self._subfolder_mode(folder):
                if mode != "no":
                    return folder
                break
        return self._folders[0] if self._stanzas_in(self._folders[0]) else None

    def _subfolder_mode(self, folder: Path) -> str | None:
        return next((atom for atom in _values(self._stanzas_in(folder), "include_subdirs")), None)

    def _stanzas_in(self, folder: Path) -> list[_Form]:
        """Those of its own dune file, and those that a `subdir` further up has for it."""
        found = _forms(folder / "dune")
        for outer in self._folders:
            for stanza in _forms(outer / "dune") if outer in folder.parents else ():
                if stanza[:2] == ["subdir", folder.relative_to(outer).as_posix()]:
                    found += _lists(stanza)
        return found

    @cached_property
    def _modules(self) -> dict[str, Path]:
        if not self._home:
            return {}
        found = self._sources(self._home)
        listed = [_listed_modules(each) for each in self._builders]
        if listed and all(listed):
            found = {name: path for name, path in found.items() if any(name in each for each in listed)}
        found.pop(_module_name(self._file), None)  # No file can mention itself.
        return {**self._of_libraries(), **found}

    def _sources(self, home: Path) -> dict[str, Path]:
        """The modules in a folder, with those that its rules generate or copy."""
        stanzas, mode = self._stanzas_in(home), self._subfolder_mode(home)
        paths: list[Path] = []
        for folder in _below(home) if mode in ("unqualified", "qualified") else [home]:
            paths += [path for path in folder.glob("*") if path.suffix in _SOURCES]
            paths += [folder] if mode == "qualified" and folder != home else []
        paths += [home / atom for atom in _atoms(stanzas) if atom.endswith(_SOURCES) and "*" not in atom]
        for pattern in *_values(stanzas, "copy_files"), *_values(stanzas, "copy_files#"):
            paths += [path for path in (home / pattern).parent.glob("*") if path.suffix in _SOURCES]
        return {_module_name(path): path for path in sorted(paths, reverse=True)}

    def _of_libraries(self) -> dict[str, Path]:
        """The modules of the project's own libraries that the file depends on, directly or not."""
        wanted = [name for stanza in self._builders for name in _values(stanza, "libraries")]
        if not wanted or not (self._folders[-1] / "dune-project").exists():
            return {}
        libraries = {
            name: (folder, stanza)
            for folder in _below(self._folders[-1])
            for stanza in _forms(folder / "dune")
            if stanza[0] == "library"
            for name in (*_values(stanza, "name"), *_values(stanza, "public_name"))
        }
        found: dict[str, Path] = {}
        while wanted:
            if library := libraries.pop(wanted.pop(), None):
                folder, stanza = library
                wanted += _values(stanza, "libraries")
                if _values(stanza, "wrapped") not in ([], ["true"]):
                    found.update(self._sources(folder))
                found.update({_module_name(Path(name)): folder / "dune" for name in _values(stanza, "name")})
        return found


def _module_name(path: Path) -> str:
    stem = path.name.partition(".")[0]
    return stem[:1].upper() + stem[1:]


def _below(top: Path) -> Iterator[Path]:
    """The folders that dune reads."""
    for folder, inner, _ in os.walk(top):
        inner[:] = [name for name in inner if not name.startswith((".", "_"))]
        yield Path(folder)


def _forms(file: Path, including: tuple[Path, ...] = ()) -> list[_Form]:
    """The stanzas of a dune file, with each `include` and `:include` of an existing file in its place."""
    if not file.is_file() or file.resolve() in including:
        return []
    try:
        text = file.read_text("utf-8", "replace")
    except OSError as error:
        raise ProgramError(0, f"cannot read {file}, which says how this file is built: {error.strerror}") from None
    stack: list[_Form] = [[]]
    for token in re.findall(_TOKEN, text):
        if token == "(":
            stack.append([])
        elif token == ")" and len(stack) > 1:
            match form := stack.pop():
                case ["include" | ":include", str(name)]:
                    stack[-1] += _forms(file.parent / name, (*including, file.resolve()))
                case _:
                    stack[-1].append(form)
        elif not token.startswith(";"):
            stack[-1].append(token.strip('"'))
    return _lists(stack[0])


def _lists(form: _Form) -> list[_Form]:
    return [part for part in form if isinstance(part, list) and part]


def _atoms(forms: "_Form | list[_Form]") -> Iterator[str]:
    stack = list(reversed(forms))
    while stack:
        if isinstance(part := stack.pop(), str):
            yield part
        else:
            stack += reversed(part)


def _values(forms: "_Form | list[_Form]", key: str) -> list[str]:
    return [atom for form in forms if isinstance(form, list) and form[:1] == [key] for atom in _atoms(form[1:])]


def _listed_modules(stanza: _Form) -> list[str]:
    """Empty unless the stanza has a plain list of its modules."""
    names = _values(stanza, "modules")
    return [_module_name(Path(name)) for name in names] if all(name.isidentifier() for name in names) else []
