"""Find the compiled file of a unit by its name."""

import os
from collections.abc import Collection, Iterable, Sequence

from hflz_chc.support.source import Source
from hflz_ocaml.readers.compiler.exported import Export, Tree
from hflz_ocaml.readers.compiler.toolchain import Toolchain

WITH_THE_COMPILER = ("", "unix", "str", "threads", "dynlink")
_AHEAD = 6


class Linking:
    """What the linker takes of the installed libraries. By itself, it stands for a program that is given none."""

    order: Sequence[str] = ()
    """The units that may be linked."""

    def users_of(self, names: Collection[str]) -> Sequence[str]:
        """Those that may be linked and can reach one of these units."""
        return ()

    def certain(self, reached: Iterable[str]) -> set[str]:
        """Those that must be linked, given that the code of some units is reached."""
        return set(reached)


class Finder:
    """`library` is the folder of the standard library. The given `folders` come first."""

    def __init__(self, toolchain: Toolchain, library: str, folders: Sequence[str] = ()) -> None:
        self._toolchain, self.library = toolchain, library
        self._folders = [*folders, *[os.path.join(library, each) for each in WITH_THE_COMPILER]]
        self._begun: dict[str, Export] = {}
        self.trees: dict[str, Tree] = {}
        """By path. Several finders may share them."""

    def standard(self, name: str) -> Tree:
        return self._tree(os.path.join(self.library, f"s{name[1:]}.cmi"))

    def find(self, name: str) -> Tree | None:
        """Of a `.cmt` if there is one, and otherwise of a `.cmi`. A virtual module has the two in different folders."""
        stems = name[:1].lower() + name[1:], name
        paths = (
            os.path.join(folder, stem + extension)
            for extension in (".cmt", ".cmi")
            for folder in self._folders
            for stem in stems
        )
        return next(map(self.read, filter(os.path.isfile, paths)), None)

    def read(self, path: str) -> Tree:
        return self._tree(path)

    def _tree(self, path: str) -> Tree:
        if path not in self.trees:
            self.trees[path] = Tree.of_unit(self._toolchain, path, self._begun.pop(path, None))
        return self.trees[path]

    def read_all(self, paths: Sequence[str]) -> list[Tree]:
        """Several exporters run at once."""
        trees = []
        try:
            for position, path in enumerate(paths):
                for each in paths[position : position + _AHEAD]:
                    if each not in self._begun and each not in self.trees:
                        self._begun[each] = Export(self._toolchain, "unit", Source(each, ""))
                trees.append(self.read(path))
        finally:
            while self._begun:
                self._begun.popitem()[1].output()
        return trees

    def linking(self) -> Linking:
        return Linking()

    def file_names(self, tree: Tree) -> Sequence[str]:
        """For reports, of the source files that its places mention."""
        return list(tree.header["files"])
