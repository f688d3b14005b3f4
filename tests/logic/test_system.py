import pytest

from hflz.syntax.reader import read_system
from hflz_chc.support.source import Source


@pytest.mark.parametrize(
    ("text", "order", "depth"),
    [
        ("S =v F. F =u true.", 0, 0),
        ("S =v F 0. F x =v F (x + 1).", 1, 1),
        (r"S =v F (\x. x > 0). F k =v k 0.", 2, 0),
        (r"S =v (\m. m (\x. x > 0)) (\k. k 0).", 3, 0),
        (r"S =v F. F =v F /\ G. G =u G.", 0, 1),
        (r"S =v F. F =v G. G =u F.", 0, 1),
        (r"S =v F. F =v G. G =u F \/ G.", 0, 2),
        (r"S =v μX. νY. μZ. X /\ Y /\ Z.", 0, 3),
    ],
)
def test_order_and_alternation_depth(text: str, order: int, depth: int) -> None:
    system = read_system(Source("f", f"%HES {text}"))
    assert (system.order, system.alternation_depth) == (order, depth)
