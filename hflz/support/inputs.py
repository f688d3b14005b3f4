"""Reading the files that a user names. Each may be compressed with gzip or xz."""

import io
import os

from hflz_chc.support.source import MAX_BYTES, InputError, Source

COMPRESSED = (".gz", ".xz")
EXECUTABLES = (".exe", ".bc")
_GZIP, _XZ = b"\x1f\x8b", b"\xfd7zXZ\x00"


def is_whole(name: str) -> bool:
    """Whether it is a folder or compiled code, from which the front end finds what to read."""
    if os.path.isdir(name) or (name.endswith(".cmt") and os.path.isfile(name)):
        return True
    # Dune gives an executable its public name by a link.
    return (os.readlink(name) if os.path.islink(name) else name).endswith(EXECUTABLES)


def problem(path: str | os.PathLike[str]) -> Source:
    """A problem that is not one text has an empty one."""
    return Source(os.fspath(path), "") if is_whole(os.fspath(path)) else read(path)


def read(path: str | os.PathLike[str]) -> Source:
    try:
        with open(path, "rb") as file:
            return decoded(os.fspath(path), file.read(MAX_BYTES + 1))
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", os.fspath(path)) from error


def decoded(name: str, data: bytes) -> Source:
    """The limit on size holds for the text, so no more than that is ever unpacked."""
    if data.startswith((_GZIP, _XZ)) and len(data) <= MAX_BYTES:
        import gzip
        import lzma
        import zlib

        try:
            with (gzip.open if data.startswith(_GZIP) else lzma.open)(io.BytesIO(data)) as file:
                data = file.read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"cannot unpack the file: {error}", name) from error
    return Source.decode(name, data)


def extension(name: str) -> str:
    """In lower case, and without that of the compression."""
    stem, last = os.path.splitext(name.lower())
    return os.path.splitext(stem)[1] if last in COMPRESSED else last
