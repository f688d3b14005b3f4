"""Writing the files that a user asks for."""

import os
import sys
from contextlib import suppress

from hflz_chc.source import InputError


def check_destination(path: str, what: str, problem: str = "") -> None:
    """Fail before the search, not after it. `problem` is the input file, which must not be overwritten."""
    if os.path.exists(path) and os.path.exists(problem) and os.path.samefile(path, problem):
        raise InputError(f"the {what} would overwrite the problem", path)
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
        raise InputError(f"cannot write the {what}: this is not a file in an existing folder", path)


def make_folder(path: str | os.PathLike[str]) -> None:
    try:
        os.makedirs(path, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder: {error.strerror}", os.fspath(path)) from error


def _encoded(content: str | bytes) -> bytes:
    return content.encode("utf-8", "surrogateescape") if isinstance(content, str) else content


def write_new(path: str, content: str | bytes, what: str) -> None:
    """For a process that may be killed at any moment: the file gets its name only when it is whole.

    That takes Linux and a file system with nameless files. Elsewhere a kill can leave the draft of `write_whole`.
    """
    if sys.platform == "linux":
        with suppress(OSError), open(os.open(os.path.dirname(path), os.O_TMPFILE | os.O_WRONLY, 0o666), "wb") as file:
            file.write(_encoded(content))
            file.flush()
            # Only with a descriptor, which an absolute path ignores, does Python follow the link in /proc.
            os.link(f"/proc/self/fd/{file.fileno()}", path, src_dir_fd=file.fileno())
            return
    write_whole(path, content, what)


def write_whole(path: str, content: str | bytes, what: str) -> None:
    """A regular file is replaced whole or not at all."""
    in_place = os.path.exists(path) and not os.path.isfile(path)
    target = os.path.realpath(path)
    draft = path if in_place else f"{target}.{os.getpid()}.tmp"
    try:
        with open(draft, "wb") as file:
            file.write(_encoded(content))
        if not in_place:
            os.replace(draft, target)
    except OSError as error:
        raise InputError(f"cannot write the {what}: {error.strerror}", path) from error
    finally:
        if not in_place and os.path.exists(draft):
            os.remove(draft)
