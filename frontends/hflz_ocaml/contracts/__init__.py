"""Gospel contracts, which become ordinary units of a reading: see docs/manual/contracts.md."""

import os
from collections.abc import Iterator
from typing import Literal, NamedTuple

from hflz_ocaml.ir.contracts import Lookup, may_have_contracts
from hflz_ocaml.ir.places import Places
from hflz_ocaml.ir.units import Reading

Purpose = Literal["safety", "termination", "audit"]
"""For termination, only the `requires` of entry points count. In an audit, each unchecked clause is opaque."""


class File(NamedTuple):
    """`at` is a place in it. An interface has the names that are defined at the end of its `implementation`."""

    at: int
    data: bytes
    implementation: Lookup | None = None


def with_contracts(reading: Reading, places: Places, purpose: Purpose) -> Reading:
    if not (files := list(_files(reading, places))):
        return reading
    from hflz_ocaml.contracts.weaving import weave

    return weave(reading, places, files, purpose)


def _files(reading: Reading, places: Places) -> Iterator[File]:
    """Those that may have contracts."""
    if not reading.scopes:
        return
    if not reading.build:
        yield from [File(0, data) for data in [places.source.encode()] if may_have_contracts(data)]
        return
    starts = [at for at, _ in reading.scopes.files]
    numbered = {places.in_file_of(at, 0, 0) for at in (*starts, *reading.scopes.ends.values())}
    defining = {places.in_file_of(at, 0, 0) for at in reading.scopes.ends.values()}
    # A line directive may give one file a second number, which is then that of its definitions.
    for name, at in {places.name(at): at for at in sorted(numbered, key=lambda at: (at in defining, at))}.items():
        if data := _specified(name):
            yield File(at, data)
    for at, names in reading.scopes.files:
        if data := _specified(interface := f"{os.path.splitext(places.name(at))[0]}.mli"):
            yield File(places.add([(interface, interface)]), data, names)


def _specified(name: str) -> bytes:
    try:
        with open(name, "rb") as file:
            if not may_have_contracts(file.read()):
                return b""
    except OSError:
        return b""
    from hflz.support.inputs import read

    return read(name).encode()
