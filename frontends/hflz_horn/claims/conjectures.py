"""That the `prove` of a script about functions is valid, or that its assertions are contradictory."""

from collections.abc import Sequence

from hflz.frontend import View, Witness
from hflz.frontend.scripts import ScriptGoal
from hflz_chc.certificate.consistency import check_consistency
from hflz_chc.certificate.falsity import check_counterexample
from hflz_chc.certificate.lemmas import check_proof
from hflz_chc.codec.proof_codec import decode_proof
from hflz_chc.evidence import Rejected
from hflz_chc.evidence.counterexamples import decode_counterexample
from hflz_chc.evidence.proofs import Proof
from hflz_chc.queries import Oracle
from hflz_chc.smtlib.posing import Posed
from hflz_chc.terms import TRUE
from hflz_chc.terms.conjectures import conjecture


class ConjectureClaim(ScriptGoal):
    """It holds if the conjecture does. After `check-sat` the word for that is `unsat`, and a model refutes it."""

    def __init__(self, posed: Posed) -> None:
        self.verdicts = ("valid", "invalid") if posed.is_prove else ("unsat", "sat")
        self.question, self._posed, self._problem = {}, posed, posed.conjecture
        self._total = [each.function for each in posed.recognised]
        # `sat` speaks of every definition, even one that no assertion calls. Hints add more, which do not count.
        self._written = conjecture(() if posed.is_prove else posed.written(), TRUE)

    def essence(self) -> object:
        return self._problem, self.verdicts

    def views(self) -> Sequence[View]:
        return ()

    def check_witness(self, witness: Witness, oracle: Oracle) -> None:
        if not self._posed.is_exact:
            raise Rejected("a counterexample does not show that the polymorphic assertions or the lambdas hold")
        check_counterexample(self._problem, decode_counterexample(witness.data, self._problem), oracle, self._total)
        data = witness.data["consistency"]
        proof = Proof((), {}, (), ()) if data is None else decode_proof(data, self._written)
        check_consistency(self._written.definitions, proof, oracle)

    def check_proof(self, witness: Witness, oracle: Oracle) -> None:
        check_proof(self._problem, decode_proof(witness.data, self._problem), oracle)
