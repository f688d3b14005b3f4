"""First-order formulas as clauses."""

import pytest

import hflz
from hflz.certificate.first_order import first_order_clauses
from hflz_chc.certificate import check
from hflz_chc.evidence import Model, Rejected


@pytest.mark.parametrize("valid", [True, False])
@pytest.mark.parametrize(
    "goal",
    [r"(\f. f 1 2 /\ f 3 {}) (\a. Less a)", r"(\f. f 5 /\ f {}) ((\a. Less a) 3)"],
)
def test_a_shared_function_need_not_list_its_parameters(goal: str, valid: bool) -> None:
    clauses = first_order_clauses(hflz.parse(f"%HES\nS =v {goal.format(4 if valid else 3)}.\nLess x y =v x < y."))
    if valid:
        assert check(clauses, Model({}))
    else:
        with pytest.raises(Rejected):
            check(clauses, Model({}))
