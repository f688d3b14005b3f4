"""Apply contracts to an audit: allow their exceptions, and report the clauses that are not checked."""

from collections.abc import Mapping

from hflz_chc.support.source import InputError
from hflz_ocaml.audit.verdicts.sites import exception_name
from hflz_ocaml.ir.core import Binder
from hflz_ocaml.ir.places import Places
from hflz_ocaml.ir.units import Reading
from hflz_ocaml.program import Program
from hflz_ocaml.running.searches.preconditions import NEVER_MET, never_met


def allowed_exceptions(reading: Reading) -> Mapping[Binder, set[str]]:
    """By entry. They count as documented."""
    allowed: dict[Binder, set[str]] = {}
    for each in reading.contracts:
        allowed[each.entry] = allowed.setdefault(each.function, set())
        allowed[each.entry].update(map(exception_name, each.allowed))
    return allowed


def reservations(reading: Reading, places: Places) -> list[tuple[int, str]]:
    """Each has a place, and keeps the audit from being clean. An exported function is open at its own unread clause."""
    exported = {each.binder for each in reading.exports.values()}
    unread = [(each.at, f"unchecked: {each.reason}") for each in reading.unchecked if each.entry not in exported]
    return [*unread, *_empty(reading, places)]


def _empty(reading: Reading, places: Places) -> list[tuple[int, str]]:
    """The functions of a functor are left out, since no run can make its arguments."""
    plain = {each.binder for each in reading.exports.values() if not each.applications}
    plain -= {each.entry for each in reading.unchecked}
    offered = {each.function for each in reading.contracts if each.entry in plain}
    offered &= {each.function for each in reading.contracts if each.requires}
    contracts = [each for each in reading.contracts if each.function in offered]
    if not contracts:
        return []
    exports = {path: each for path, each in reading.exports.items() if not each.applications and path != "main"}
    narrowed = reading._replace(exports=exports, contracts=contracts, entry_points=(), scopes=None)

    def reader(own: Places, overflow: bool) -> Reading:
        own.copy_files(places)
        return narrowed

    try:
        unmet = never_met(Program(places.source, reader=reader))
    except InputError:
        unmet = [(each.requires[0], each.function.name) for each in contracts if each.requires]
    return [(at, NEVER_MET.format(name)) for at, name in unmet]
