"""Definitions that do not recurse on the parts of an argument."""

from collections.abc import Mapping

from hflz_chc.conjectures import Definitions
from hflz_chc.coq.document import Document, Untranslatable
from hflz_chc.coq.functions import Functions
from hflz_chc.proofs import Admission
from hflz_chc.terms import Function


def define_all(
    document: Document, functions: Functions, definitions: Definitions, admissions: Mapping[Function, Admission]
) -> None:
    for group in functions.define(definitions):
        raise Untranslatable(f"{group[0].name} does not recurse on the parts of an argument")
