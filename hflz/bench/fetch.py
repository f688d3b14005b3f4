"""`hflz bench fetch`: the problems of a list, taken from git repositories at fixed commits."""

import io
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import TextIO

from hflz.bench.manifest import MANIFEST, Entry, print_manifest, read_manifest
from hflz.bench.problems import Selection
from hflz.bench.text import counted, printable
from hflz.support.outputs import make_folder, write_whole
from hflz_chc.support.source import InputError

_ORIGIN = ("repo", "commit", "path")


def fetch(listing: str, folder: str, base: str, selection: Selection, out: TextIO) -> None:
    """Stores each problem as `folder/suite/name`, beside a manifest of all that have been fetched so far."""
    entries = selection.of(read_manifest(listing, ("suite", "name", *_ORIGIN)))
    for entry in entries:
        _validate(entry)
    manifest = os.path.join(folder, MANIFEST)
    if os.path.exists(manifest) and os.path.samefile(manifest, listing):
        raise InputError("the new manifest would overwrite the list; choose another folder", listing)
    present = {(each.suite, each.name): each for each in read_manifest(manifest)} if os.path.exists(manifest) else {}
    by_commit: dict[tuple[str, str], list[Entry]] = {}
    for entry in entries:
        earlier = present.get((entry.suite, entry.name))
        same = earlier and all(earlier.cells.get(column) == entry.cells[column] for column in _ORIGIN)
        if same and os.path.isfile(os.path.join(folder, entry.suite, entry.name)):
            present[entry.suite, entry.name] = entry
        else:
            by_commit.setdefault((entry.cells["repo"], entry.cells["commit"]), []).append(entry)
    order = {(each.suite, each.name): position for position, each in enumerate(entries)}

    def write_manifest() -> None:
        listed = [present[key] for key in sorted(present, key=lambda key: order.get(key, -1))]
        write_whole(manifest, print_manifest(listed), "manifest")

    for (repository, commit), group in by_commit.items():
        print(printable(f"{repository} at {commit[:12]}: {counted(len(group), 'file')}"), file=out, flush=True)
        is_short = re.fullmatch(r"\w[\w.-]*/[\w.-]+", repository)
        for entry, content in _contents(f"{base.rstrip('/')}/{repository}" if is_short else repository, commit, group):
            path = os.path.join(folder, entry.suite, entry.name)
            make_folder(os.path.dirname(path))
            write_whole(path, content, "problem")
            present[entry.suite, entry.name] = entry
        write_manifest()
    write_manifest()
    print(printable(f"{manifest} lists {counted(len(present), 'problem')}"), file=out)


def _validate(entry: Entry) -> None:
    for column in "suite", "name", "path":
        path = PurePosixPath(entry.cells[column])
        if path.is_absolute() or ".." in path.parts or not path.parts or "\0" in str(path):
            raise entry.error(column, f"the {column} must be a relative path without '..'")
    if entry.cells["repo"].startswith("-"):
        raise entry.error("repo", "expected OWNER/NAME, or the address of a repository")
    if not re.fullmatch(r"[0-9a-fA-F]{40}|[0-9a-fA-F]{64}", entry.cells["commit"]):
        raise entry.error("commit", "expected the full hash of a commit")


def _contents(address: str, commit: str, entries: Sequence[Entry]) -> Iterator[tuple[Entry, bytes]]:
    """The repositories are far larger than the suites, so only the listed files are downloaded."""
    if shutil.which("git") is None:
        raise InputError("fetching needs git, which is not installed")
    with tempfile.TemporaryDirectory(prefix="hflz-fetch-") as clone:

        def git(*words: str, lines: Sequence[str] = ()) -> bytes:
            done = subprocess.run(
                ["git", "-C", clone, "--git-dir=.git", *words],
                input=os.fsencode("".join(f"{line}\n" for line in lines)),
                capture_output=True,
                env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
            )
            if done.returncode:
                cause = " ".join(done.stderr.decode(errors="replace").split())
                raise entries[0].error("repo", f"git cannot fetch {commit[:12]} from {address}: {cause}")
            return done.stdout

        paths = [entry.cells["path"] for entry in entries]
        git("init", "--quiet")
        git("remote", "add", "--", "origin", os.path.abspath(address) if os.path.exists(address) else address)
        git("fetch", "--quiet", "--depth=1", "--filter=blob:none", "origin", commit)
        # A sparse checkout asks for all the files in one request. They are then read as stored, without conversion.
        git("sparse-checkout", "set", "--no-cone", "--stdin", lines=["/" + re.escape(path) for path in paths])
        git("checkout", "--quiet", commit)
        found = io.BytesIO(
            git("cat-file", "--batch", "--follow-symlinks", lines=[f"{commit}:{path}" for path in paths])
        )
        for entry in entries:
            if not (header := re.fullmatch(rb"\w+ blob (\d+)\n", found.readline())):
                raise entry.error("path", f"the commit {commit[:12]} has no such file")
            yield entry, found.read(int(header[1]) + 1)[:-1]
