import pytest

import hflz
from hflz.passes.erasure import erasable
from hflz_chc.evidence import Rejected

NARROW = "S =v ∀n. F n (\\x k. k x). F n f =v f n (\\r. r >= n) /\\ F (n + 1) f."


def erased(text):
    return erasable(hflz.parse(f"%HES\n{text}"), hflz.parse(f"%HES\n{NARROW}"))


@pytest.mark.parametrize(
    "text",
    [
        "S =v ∀n. F 7 n (\\x k. k x). F g n f =v f n (\\r. r >= n) /\\ F (g + n) (n + 1) f.",
        "S =v ∀n. F n (\\x s k. k x). F n f =v f n (n + 3) (\\r. r >= n) /\\ F (n + 1) f.",
    ],
)
def test_unused_integers_may_be_added_at_any_depth(text):
    assert erased(text).equations


@pytest.mark.parametrize(
    "text",
    [
        "S =v ∀n. F 7 n (\\x k. k x). F g n f =v f n (\\r. r >= g) /\\ F g (n + 1) f.",
        "S =v ∀n. F 7 n (\\x k. k x). F g n f =v f n (\\r. r >= n) /\\ F (n + 1) g f.",
        "S =v ∀n. F 7 n (\\x k. k x). F g n f =u f n (\\r. r >= n) /\\ F g (n + 1) f.",
        "S =v ∀n. F 7 n (\\x k. k x). F g n f =v f n (\\r. r >= n) \\/ F g (n + 1) f.",
        "S =v ∃n. F 7 n (\\x k. k x). F g n f =v f n (\\r. r >= n) /\\ F g (n + 1) f.",
        "S =v ∀n. F n (\\s x k. k x). F n f =v f n (n + 3) (\\r. r >= n) /\\ F (n + 1) f.",
        "S =v ∀n. F n (\\x s k. k s). F n f =v f n (n + 3) (\\r. r >= n) /\\ F (n + 1) f.",
    ],
)
def test_nothing_else_may_change(text):
    with pytest.raises(Rejected):
        erased(text)
