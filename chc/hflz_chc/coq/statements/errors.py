"""The exception for evidence that cannot be exported to Coq."""

from hflz_chc.evidence import Undecided


class Untranslatable(Undecided):
    """A problem or a proof has no translation to Coq. The message names the part that has none."""
