"""Find the compiled file of a unit: the one with the interface that its users were compiled against."""

import os
from collections.abc import Iterator, Sequence
from itertools import pairwise

from hflz_chc.source import InputError
from hflz_ocaml.readers.compiler.exported import Tree
from hflz_ocaml.readers.compiler.toolchain import Toolchain

_WITH_THE_COMPILER = ("", "unix", "str", "threads", "dynlink")
_DEEPEST_SUBLIBRARY = 2


class Finder:
    """`library` is the folder of the standard library. The given `folders` come first."""

    def __init__(self, toolchain: Toolchain, library: str, folders: Sequence[str]) -> None:
        self._toolchain, self.library = toolchain, library
        self._folders = dict.fromkeys(folders)
        self._collections: dict[str, None] = {}
        self._digests: dict[str, str] = {}

    def note_root(self, path: str, tree: Tree) -> None:
        """Look beside it too, where its compiler looked, and among the libraries that are installed with it."""
        start = tree.header.get("builddir", "")
        named = [folder for flag, folder in pairwise(tree.header.get("arguments", [])) if flag in ("-I", "-H")]
        given = [
            os.path.join(self.library, each[1:]) if each[:1] == "+" else os.path.join(start, each) for each in named
        ]
        self._folders.update(dict.fromkeys([os.path.dirname(path), *given]))
        if package := _package_of(path):
            self._collections[os.path.dirname(package)] = None
        self._note_imports(tree)

    def _note_imports(self, tree: Tree) -> None:
        for name, digest in tree.header["imports"].items():
            if digest:
                self._digests.setdefault(name, digest)

    def standard(self, name: str) -> Tree:
        return Tree.of_unit(self._toolchain, os.path.join(self.library, f"s{name[1:]}.cmi"))

    def find(self, name: str) -> tuple[str, Tree] | None:
        """A `.cmt` if there is one, and otherwise a `.cmi`."""
        stale = None
        for path in self._candidates(name):
            tree = Tree.of_unit(self._toolchain, path)
            if self._digests.get(name) in (None, tree.header["digest"]):
                self._note_imports(tree)
                return path, tree
            stale = stale or path
        if stale:
            raise InputError(f"the code that uses `{name}` was compiled against another version; build it again", stale)
        return None

    def _candidates(self, name: str) -> Iterator[str]:
        stems = dict.fromkeys([name[:1].lower() + name[1:], name])
        for folder in self._searched(is_checked=name in self._digests):
            paths = [os.path.join(folder, stem + extension) for extension in (".cmt", ".cmi") for stem in stems]
            yield from [path for path in paths if os.path.isfile(path)][:1]

    def _searched(self, is_checked: bool) -> Iterator[str]:
        yield from self._folders
        yield from [os.path.join(self.library, each) for each in _WITH_THE_COMPILER]
        for collection in self._collections if is_checked else ():
            for folder, inner, _ in os.walk(collection):
                inner[:] = (
                    sorted(inner) if folder.count(os.sep) - collection.count(os.sep) <= _DEEPEST_SUBLIBRARY else []
                )
                yield folder

    def is_installed(self, path: str) -> bool:
        return os.path.abspath(path).startswith(os.path.join(self.library, "")) or bool(_package_of(path))


def _package_of(path: str) -> str | None:
    """The folder of an installed library has a `META` file, and no `dune` file as that of its sources may have."""
    folder = os.path.abspath(path)
    for _ in range(1 + _DEEPEST_SUBLIBRARY):
        folder = os.path.dirname(folder)
        if os.path.isfile(os.path.join(folder, "META")) and not os.path.exists(os.path.join(folder, "dune")):
            return folder
    return None
