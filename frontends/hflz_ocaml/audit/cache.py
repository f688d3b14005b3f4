"""A file with the histories of earlier audits, and notes on how far they got. Nothing in it is trusted."""

import sqlite3
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from hflz.version import VERSION
from hflz_ocaml.readers.compiler.toolchain import caches, is_private

_DAYS_KEPT, _KEPT_FOR_A_PATH = 30, 4
_SECONDS_TO_WAIT = 0.5
_TABLES = """CREATE TABLE IF NOT EXISTS histories
    (edition TEXT, path BLOB, content TEXT, saved REAL, history TEXT, PRIMARY KEY (edition, path, content))"""
_BEST = """SELECT CAST(history AS TEXT) FROM histories WHERE edition = :edition AND (content = :content OR path = :path)
    ORDER BY content = :content DESC, path = :path DESC, saved DESC"""
_OUTDATED = """DELETE FROM histories WHERE saved < :oldest OR path = :path
    AND rowid NOT IN (SELECT rowid FROM histories WHERE path = :path ORDER BY saved DESC LIMIT :most)"""


class Cache:
    """One that cannot be read or written is as good as an empty one."""

    def __init__(self, folder: str | None, is_used: bool) -> None:
        self._path = _file(folder) if is_used else None
        self.is_used = bool(self._path)
        self._database: sqlite3.Connection | None = None

    def get(self, path: bytes, content: str) -> str | None:
        """The history of the same content, wherever that was, or else the latest one of this path."""
        with suppress(sqlite3.Error):
            keys = {"edition": self.is_used and _edition(), "path": path, "content": content}
            if self._path and (rows := self._opened(self._path).execute(f"{_BEST} LIMIT 1", keys).fetchall()):
                return str(rows[0][0])
        return None

    def put(self, path: bytes, content: str, history: str) -> None:
        with suppress(sqlite3.Error):
            if self._path:
                row = _edition(), path, content, (now := time.time()), history
                with self._opened(self._path) as database:
                    database.execute("INSERT OR REPLACE INTO histories VALUES (?, ?, ?, ?, ?)", row)
                    limits = {"oldest": now - 86400 * _DAYS_KEPT, "path": path, "most": _KEPT_FOR_A_PATH}
                    database.execute(_OUTDATED, limits)

    def _opened(self, path: Path) -> sqlite3.Connection:
        if self._database is None:
            self._database = sqlite3.connect(path, timeout=_SECONDS_TO_WAIT)
            try:
                self._database.executescript(f"PRAGMA synchronous = OFF; {_TABLES}")
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorname in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
                    self._database = None
                    with suppress(OSError):
                        path.unlink()
                raise
        return self._database


@cache
def _edition() -> str:
    """A search that one hflz gave up may succeed in another. A checkout changes without its version."""
    return f"{VERSION} {max(each.stat().st_mtime_ns for each in Path(__file__).parents[1].rglob('*.py'))}"


def _file(chosen: str | None) -> Path | None:
    """Evidence quotes the user's code, so a folder that was not chosen has to be private."""
    for folder in [chosen] if chosen else caches():
        with suppress(OSError):
            Path(folder).mkdir(0o700, parents=True, exist_ok=True)
            if chosen or is_private(folder):
                return Path(folder, "audits.sqlite")
    return None
