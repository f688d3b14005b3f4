"""Identifiers and comments that Coq reads as such, whatever the user's names are."""

import re
import unicodedata

_KEYWORDS = """
as at by cofix else end exists exists2 fix for forall fun if in is let match mod of return struct then using where with
wf measure IF Prop SProp Set Type Abort Admitted Arguments Axiom Check CoFixpoint CoInductive Compute Defined Definition
End Eval Example Fixpoint From Goal Hypothesis Import Inductive Lemma Ltac Module Notation Open Parameter Print Proof
Qed Record Require Section Theorem Variable Coq Stdlib Corelib
All after before discriminated eqn lazymatch ltac ltac2 multimatch until
"""
_LIBRARY = """
Z N Z0 Zpos Zneg N0 Npos xH xI xO O S I True False bool true false nat positive unit tt
and or not iff eq ex conj or_introl or_intror ex_intro eq_refl eq_sym eq_trans f_equal proj1 proj2 andb orb negb xorb
Lt Gt Eq Acc well_founded Z_le_dec Z_lt_dec Z_le_gt_dec natlike_ind
lia nia arith arith_cases arith_close arith_compare statement verdict
"""
RESERVED = frozenset(f"{_KEYWORDS} {_LIBRARY}".split())
"""Keywords, and what the text of statements and proofs takes from Coq's library and from the preamble."""

WORD = re.compile(r"[A-Za-z][\w']*")


def identifier(name: str) -> str:
    """In ASCII. It does not end like the induction principles that Coq names by itself.

    It has primes only at its end, so a name such as `x'1` is free for the text of proofs.
    """
    letters = "".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    word = re.sub(r"[^A-Za-z0-9_']+|'+(?=[^'])", "_", letters).strip("_")
    if not word[:1].isalpha():
        word = f"x{word}"
    return f"{word}_" if word.endswith(("_ind", "_rec", "_rect", "_sind")) else word


def comment(text: str) -> str:
    """Coq looks for strings and for nested comments inside a comment, so the text is left with neither."""
    plain = "".join(each if each.isprintable() or each == "\n" else " " for each in text)
    return "(* " + plain.replace('"', "'").replace("(*", "( *").replace("*)", "* )").replace("\n", "\n   ") + " *)"
