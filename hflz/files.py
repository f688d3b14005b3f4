"""Writing the files that a user asks for."""

import os

from hflz_chc.source import InputError


def check_destination(path: str, what: str, problem: str = "") -> None:
    """Fail before the search, not after it. `problem` is the input file, which must not be overwritten."""
    if os.path.exists(path) and os.path.exists(problem) and os.path.samefile(path, problem):
        raise InputError(f"the {what} would overwrite the problem", path)
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
        raise InputError(f"cannot write the {what}: this is not a file in an existing folder", path)


def write_whole(path: str, content: str | bytes, what: str) -> None:
    """A regular file is replaced whole or not at all."""
    in_place = os.path.exists(path) and not os.path.isfile(path)
    target = os.path.realpath(path)
    draft = path if in_place else f"{target}.{os.getpid()}.tmp"
    try:
        with open(draft, "wb") as file:
            file.write(content.encode("utf-8", "surrogateescape") if isinstance(content, str) else content)
        if not in_place:
            os.replace(draft, target)
    except OSError as error:
        raise InputError(f"cannot write the {what}: {error.strerror}", path) from error
    finally:
        if not in_place and os.path.exists(draft):
            os.remove(draft)
