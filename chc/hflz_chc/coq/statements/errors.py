"""The way in which an export fails."""

from hflz_chc.evidence import Undecided


class Untranslatable(Undecided):
    """A problem or a proof has no translation to Coq. The message names the part that has none."""
