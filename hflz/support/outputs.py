"""Writing the files that a user asks for."""

import json
import os
import signal
import sys
from contextlib import suppress

from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import InputError

_ENDINGS = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM}


def check_destination(path: str, what: str, problem: str = "") -> None:
    """Fail before the search, not after it. `problem` is the input file, which must not be overwritten."""
    if os.path.exists(path) and os.path.exists(problem) and os.path.samefile(path, problem):
        raise InputError(f"the {what} would overwrite the problem", path)
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
        raise InputError(f"cannot write the {what}: this is not a file in an existing folder", path)
    if not _is_special(path) and not os.access(os.path.dirname(os.path.realpath(path)), os.W_OK):
        raise InputError(f"cannot write the {what}: its folder is read-only", path)


def make_folder(path: str | os.PathLike[str]) -> None:
    try:
        os.makedirs(path, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder: {error.strerror}", os.fspath(path)) from error


def json_text(data: object) -> str:
    """It may be nested deeply, and hold long numbers."""
    with unlimited():
        return json.dumps(data, indent=1) + "\n"


def write_new(path: str, content: str | bytes, what: str) -> None:
    """For a process that may be killed at any moment: the file gets its name only when it is whole.

    That takes Linux and a file system with nameless files. Elsewhere a kill can leave the draft of `write_whole`.
    """
    if not _write_nameless(path, _encoded(content)):
        write_whole(path, content, what)


def write_whole(path: str, content: str | bytes, what: str) -> None:
    """A regular file is replaced whole or not at all."""
    try:
        if _is_special(path):
            with open(path, "wb") as file:
                file.write(_encoded(content))
        else:
            _replace(os.path.realpath(path), _encoded(content))
    except OSError as error:
        raise InputError(f"cannot write the {what}: {error.strerror}", path) from error


def _is_special(path: str) -> bool:
    return os.path.exists(path) and not os.path.isfile(path)


def _encoded(content: str | bytes) -> bytes:
    return content.encode("utf-8", "surrogateescape") if isinstance(content, str) else content


def _replace(path: str, data: bytes) -> None:
    """Nobody can guess the draft's name, so in a shared folder nobody can have put a link there."""
    draft = os.path.join(os.path.dirname(path), f"hflz-{os.urandom(8).hex()}.tmp")
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDINGS)
    try:
        if not _write_nameless(draft, data):
            with open(draft, "xb") as file:
                file.write(data)
        os.replace(draft, path)
    finally:
        with suppress(OSError):
            os.remove(draft)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _write_nameless(path: str, data: bytes) -> bool:
    if sys.platform == "linux":
        with suppress(OSError), open(os.open(os.path.dirname(path), os.O_TMPFILE | os.O_WRONLY, 0o666), "wb") as file:
            file.write(data)
            file.flush()
            # Only with a descriptor, which an absolute path ignores, does Python follow the link in /proc.
            os.link(f"/proc/self/fd/{file.fileno()}", path, src_dir_fd=file.fileno())
            return True
    return False
