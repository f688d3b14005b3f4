"""The first phase: a copy of the units that the later phases may change, typed without the user's annotations.

So nothing after this depends on which reader gave the units.
"""

from typing import NamedTuple

from hflz_ocaml.ir.core import Binder
from hflz_ocaml.ir.inference import Inference
from hflz_ocaml.ir.units import Reading
from hflz_ocaml.lowering.library_state import Hoister


class Linked(NamedTuple):
    """`originals` has the reader's variable for each of the top level, whose type is the one that OCaml gives it."""

    reading: Reading
    originals: dict[Binder, Binder]
    library: Hoister


def link(reading: Reading, typing: Inference) -> Linked:
    cloner = Hoister()
    units = [cloner.definition(unit) for unit in reading.units]
    for unit in *cloner.definitions, *units:
        typing.define(unit)
    new = cloner.binders
    exports = {path: each._replace(binder=new[each.binder]) for path, each in reading.exports.items()}
    ends = {new[binder]: end for binder, end in reading.ends.items()}
    originals = {new[binder]: binder for unit in reading.units for binder in unit.binders}
    return Linked(reading._replace(units=units, exports=exports, ends=ends), originals, cloner)
