"""Find the compiled file of a unit by its name."""

import os
from collections.abc import Collection, Iterable, Sequence

from hflz_ocaml.readers.compiler.exported import Tree, unit_trees
from hflz_ocaml.readers.compiler.toolchain import Toolchain

WITH_THE_COMPILER = ("", "unix", "str", "threads", "dynlink")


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
        self.trees: dict[str, Tree] = {}
        """By path. Several finders may share them."""

    def standard(self, name: str) -> Tree:
        return self._trees([os.path.join(self.library, f"s{name[1:]}.cmi")])[0]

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
        return self.read_all([path])[0]

    def read_all(self, paths: Sequence[str]) -> list[Tree]:
        return self._trees(paths)

    def _trees(self, paths: Sequence[str]) -> list[Tree]:
        if new := [each for each in paths if each not in self.trees]:
            self.trees.update(zip(new, unit_trees(self._toolchain, new), strict=True))
        return [self.trees[each] for each in paths]

    def linking(self) -> Linking:
        return Linking()

    def file_names(self, tree: Tree) -> Sequence[str]:
        """For reports, of the source files that its places mention."""
        return list(tree.header["files"])
