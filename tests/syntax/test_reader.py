import re
import subprocess
import sys
from pathlib import Path

import pytest

from amounts import DEPTH
from hflz.logic.evaluate import evaluate
from hflz.logic.formulas import Quantifier
from hflz.logic.system import TRIVIAL_LTS, Lts, System
from hflz.syntax.dialect import dialect_of
from hflz.syntax.printer import print_system
from hflz.syntax.reader import read_system
from hflz_chc.support.source import InputError, Source

ROOT = Path(__file__).parents[2]
LOOP = "\n%LTS\nq0 a -> q1. q1 a -> q0. q1 b -> q1"
DOWN = "D (x: int): bool =mu x = 0 \\/ x > 0 /\\ D (x - 1);"


def read(text: str) -> System:
    return read_system(Source("f", text))


def hes(text: str) -> System:
    return read(f"%HES\n{text}")


@pytest.mark.parametrize(
    ("text", "dialect"),
    [
        ("%HES\nS =v true.", "hes"),
        ("%HES S =μ (\\lambda. lambda) true.\n%ENV\nS : bool[a; b].\n%LTS\nq a -> q.", "hes"),
        ("/* %HES S =_\\nu S; /* */ */ %HES S =v true.", "hes"),
        ("// S =v true.\n%HES S =_\\nu S;\n%LTS", "homusat"),
        ("%LTS q a -> q %HES S = S", "homusat"),
        ("%HES S =v1; v1 = \\true %LTS", "homusat"),
        ("/* %HES /* */ P where P: bool =nu true;", "muclp"),
        ("", None),
        ("; %HES P s.t. P: bool =nu true\n(set-logic HORN)", None),
        ("(* %HES P s.t. P: bool =nu true *) let main x = ()", None),
        ("c P s.t. P: bool =nu true\np cnf 1 1\n1 0", None),
    ],
)
def test_dialect(text: str, dialect: str | None) -> None:
    assert dialect_of(text) == dialect


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r"a > 0 || b > 0 && c > 0 | d > 0 & e > 0", r"a > 0 \/ (b > 0 /\ c > 0) \/ (d > 0 /\ e > 0)"),
        ("a > 0 => b > 0 => c > 0 <=> d > 0", "(a > 0 => (b > 0 => c > 0)) <=> d > 0"),
        (r"not a = b /\ !c > 0", r"a != b /\ c <= 0"),
        ("a - b - c = -a * 2", "(a - b) - c = 0 - 2 * a"),
        ("a / b * c = a % b % c", "(a / b) * c = (a % b) % c"),
        (r"a > 0 /\ ∀x. x > 0 \/ x < a", r"a > 0 /\ (∀x. (x > 0 \/ x < a))"),
        (r"x=v1 /\ x=u /\ x=-1 /\ x!=m", r"x = v1 /\ x = u /\ x = (-1) /\ x <> m"),
        ("x<y|z>0", r"x < y \/ z > 0"),
        ("x > 0 \\//* a /* b */ */y /= 0 // c\n", r"x > 0 \/ y != 0"),
        ("let t = x + 1 in t * t > 0", "(x + 1) * (x + 1) > 0"),
        ("in + if > 0", '"in" + "if" > 0'),
        ("@forall x. @exists y. x ≤ y ∧ ¬(x ≠ y)", r"∀x. ∃y. x <= y /\ x = y"),
    ],
)
def test_same_meaning(written: str, meant: str) -> None:
    assert hes(f"S =v {written}.") == hes(f"S =v {meant}.")


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        (r"%HES S =v -7 / 2 = -3 /\ -7 % 2 = -1 /\ 7 / -2 = -3 /\ 7 % -2 = 1 /\ 7 / 0 = 0 /\ -7 % 0 = -7.", True),
        (r"%HES S =v F (-7) 2 (-3) (-1) /\ F 5 0 0 5. F x y q r =v x / y = q /\ x % y = r.", True),
        (r"%HES S =v @div (-7) 2 = -4 /\ @mod (-7) 2 = 1.", True),
        ("%HES S =u S.", False),
        ("%HES S =v F. F =v G. G =m F.", True),
        ("%HES S =v G. G =m F. F =v G.", False),
        (r"%HES S =v F 1 2. F _ _ =v _ = 2.", True),
        (r"%HES S =v F true. F k =v k.", True),
        (r"%HES S =v F false true. F p q =v if 1 > 0 then p else q.", False),
        (r"%HES S =v not (∀x. x > 0).", True),
        (r"%HES S =v ∀b. F b \/ not b. F p =v p.", True),
        # A free variable has one value, even where a binder has its name or the first equation is called.
        (r"%HES S =v n > 0 \/ F 1. F x =v G x. G n =v H. H =v n <= 0.", True),
        (r"%HES S x =v x != 0 /\ n > 0 \/ x != 0 /\ n <= 0 \/ x = 0 /\ (n > 0 \/ F). F =v n <= 0 /\ S 1.", True),
        (r"%HES S n =v n > 0 \/ F. F =v n <= 0.", False),
        # Lifting and `let` capture nothing.
        (r"%HES S =v (\x. νX. x = 0 /\ (\x. X) 1) 0.", True),
        (r"%HES S =v (\x. νX. x = 0 /\ (\x. μY. x = 1 /\ X) 1) 0.", True),
        (r"%HES S =v (\x. let t = x + 1 in (\x. t = 1) 5) 0.", True),
        (r"%HES S =v (νX. μY. X) /\ (νX. X).", True),
        (r"%HES S =v μX. νY. X.", False),
        (r"%HES S =v F. F =v μX. F.", True),
        (r"%HES S =v (\p. (μX n. n = 0 /\ p \/ n > 0 /\ X (n - 1)) 2) true.", True),
        (r"%HES S =v <a><b>true /\ [b]false /\ not <b>true." + LOOP, True),
        (r"%HES S =_\mu <a>S" + LOOP, False),
        (r"%HES S = <a>S;" + LOOP, True),
        (r"%HES S = F <b>\true; F : o -> o =_\mu \lambda x : o. x \lor <a>(F x)" + LOOP, True),
        (r"%HES S = \nu x. \mu y. <b>x \lor <a>y" + LOOP, True),
        (r"%HES S = true; true = \false %LTS", False),
        ("%LTS initial state: $1@q&x transitions: true a -> true. $1@q&x a/b#0 -> true. %HES S = <a/b#0>\\true", True),
        (f"forall (n: int). n < 0 or n > 3 or D n s.t. {DOWN}", True),
        (f"not (D (-1)) and (D 1 <=> D 2) and !(!(D 1)) where {DOWN}", True),
        (f"D 1 => D (-1) s.t. {DOWN}", False),
        (f"not (P 1) s.t. P (x: int): bool =nu not (D x) /\\ P x; {DOWN}", True),
        ("not (P) s.t. P: bool =mu Q; Q: bool =nu P;", True),
        ("P (-7) true s.t. P (X#0': int) (!b: bool): bool =nu !b /\\ X#0' div 2 = -3 /\\ X#0' mod 2 = -1;", True),
        ("/* /* */ P 1 s.t. P (mu: int): bool =nu 1=mu;", True),
    ],
)
def test_value(text: str, valid: bool) -> None:
    assert evaluate(read(text)) == valid


@pytest.mark.parametrize(
    "text",
    [
        "S =v ∀x. ∃y. y > x.",
        "S v =v ∀x y. x=v \\/ (∃(b : bool) z. b /\\ F (\\u. ∃w. w = u)). F k =u ∀x : int. k x.",
        "S =v if true then ∀x. x > 0 else let y = 1 in ∃z. z > y.",
    ],
)
def test_quantifiers_may_be_spelled_out(text: str) -> None:
    assert hes(text.replace("∀", "forall ").replace("∃", "exists ")) == hes(text)


@pytest.mark.parametrize(
    "text",
    [
        "S =v F (\\x. x > 0). F p =v NAME p. NAME p =v p 1.",
        "S x =v F (\\y. y > 0) x. F NAME x =v NAME x.",
        "S x =v F NAME x. F a b =v a > b.",
        "S =v NAME > 0.",
        "S x =v (\\NAME. NAME x) (\\y. y > 0).",
        "S x =v (\\(NAME : int -> o). NAME x) (\\y. y > 0).",
        "S x =v let NAME = \\y. y > 0 in NAME x.",
        "S x =v (νNAME y. NAME y) x.",
        "S =v ∀(x : t). @is c x. @data t = c | NAME (f : int).",
    ],
)
@pytest.mark.parametrize("word", ["forall", "exists"])
def test_the_words_for_quantifiers_may_still_be_names(text: str, word: str) -> None:
    assert hes(text.replace("NAME", word)) == hes(text.replace("NAME", f'"{word}"'))


def test_top_formula_is_the_goal() -> None:
    system = hes("S y =v F z y x. F a b c =v a > b + c.")
    names, goal = [], system.goal
    while isinstance(goal, Quantifier):
        names.append(goal.variable.name)
        goal = goal.body
    assert names == ["y", "z", "x"]
    assert [each.name for each in system.equations] == ["F"]


def test_inline_fixpoints_come_last_and_outer_first() -> None:
    assert [each.name for each in hes(r"S =v νX. μY. X /\ Y /\ F. F =v μZ. Z.").equations] == ["F", "X", "Y", "Z"]


def test_undetermined_types() -> None:
    system = hes("S =v ∀x. F x. F a =v true. G p =v true.")
    assert [repr(each.ref.type) for each in system.equations] == ["Int -> o", "o -> o"]


def test_transition_system_matters_only_with_a_modality() -> None:
    assert hes("S =v true.\n%ENV\nF : n:int -> bool[n > 0].\n%LTS\n? %HES /*").lts == TRIVIAL_LTS
    assert hes("S =v <a>true.\n%LTS p a -> q.").lts == Lts("p", (("p", "a", "q"),))


def test_line_ends_byte_order_mark_and_tabs() -> None:
    data = b"\xef\xbb\xbf%HES\r\n// \xff\r\nS =v\tF 1.\r\nF x =v\tx > 0.\r\n"
    assert read_system(Source.decode("f", data)) == hes("S =v F 1. F x =v x > 0.")
    with pytest.raises(InputError, match=r"^f:4:8: error: `G` is not defined"):
        read_system(Source.decode("f", data.replace(b"x > 0", b"G")))


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("‸", "holds no formula"),
        ("‸S =v true.", "expected `%HES`"),
        ("%HES‸", "expected an equation"),
        ("%HES S =v true. ‸%HES S =v false.", "already a %HES"),
        ("%HES S =v true‸", "expected an operator or `.`, but found the end"),
        ("%HES S =v F 1\nF x ‸=v x > 0.", "before this equation missing"),
        ("%HES S =v (true‸.", "expected `)`, but found `.`"),
        ("%HES S =v 1 > ‸.", "expected a formula or a term"),
        ("%HES S =v 1 ‸? 2.", "found `?`"),
        ("%HES S =v true. F x ‸= x.", "expected a name or `=v` or `=u`"),
        ("%HES S =v F ‸\\x. true.", "needs parentheses"),
        ("%HES S =v true. ‸/* /* */", "never closed"),
        ("%HES S =v 0 < x ‸< 2.", "cannot be chained"),
        ("%HES S =v ‸G 1.", "`G` is not defined"),
        ("%HES S =v ‸N > 1.", "`N` is not defined"),
        ("%HES S =v ‸k 1.", "`k` is not defined"),
        ("%HES S =v ‸ture.", "`ture` is not defined"),
        ("%HES S =v F. F =v true. ‸F =v false.", "defined twice"),
        ("%HES S ‸k =v k 1.", "must be data"),
        ("%HES S =v ‸\\x. x > 0.", "a proposition is expected"),
        ("%HES S =v F 1 ‸2. F x =v x > 0.", "too many arguments"),
        ("%HES S =v ‸F. F x =v x > 0.", "`F` is a predicate"),
        ("%HES S =v F x ‸- 1. F x =v x > 0.", "a proposition is expected"),
        ("%HES S =v true. F x =v x ‸x.", "contains itself"),
        ("%HES S =v ‸not F. F =v true.", "cannot be negated"),
        ("%HES S =v F true. F p =v p ‸=> false.", "cannot be negated"),
        ("%HES S =v true ‸<=> (νX. X).", "cannot be negated"),
        ("%HES S =v F (‸F true). F (b : bool) =v b.", "data is expected"),
        ("%HES S =v ∀(x : ‸nat). true.", "unknown type"),
        ("%HES S =v ∀(x : real). ‸x % 2 = 0.", "of type real"),
        ("%HES S =v ‸@select 1 2 = 0.", "cannot take operands of sort int, int"),
        ("%HES S =v ‸@bits 2 4 = @bits 2 0.", "out of range"),
        ("%HES S =v ‸@sqrt 4 = 2.", "unknown operator"),
        ("%HES S =v true. @data ‸t = c (f : t).", "no finite value"),
        ("%HES S =v ‸<a>true.", "no %LTS"),
        ("%HES S = <a>S %LTS p a ‸q", "expected `->`"),
        ("%HES S = F ‸x; F = \\lambda y. \\true %LTS", "`x` is not defined"),
        ("%HES S = ‸<a>F \\true; F = \\lambda y. y %LTS", "takes no arguments"),
        ("P s.t. P: bool =nu true‸", "expected an operator or `;`"),
        ("P s.t. P: bool =nu ‸not (Q); Q: bool =nu P;", "`Q` cannot be negated here"),
        ("forall (b: bool). P (‸!b) s.t. P (c: bool): bool =nu c;", "`!b` is not defined"),
    ],
)
def test_located_error(marked: str, message: str) -> None:
    source = Source("f", marked.replace("‸", ""))
    with pytest.raises(InputError) as caught:
        read_system(source)
    assert message in caught.value.message
    assert (caught.value.line, caught.value.column) == source.position(marked.index("‸"))


@pytest.mark.parametrize(
    ("before", "inner", "after"),
    [
        ("(", "true", ")"),
        ("F (", "true", ")"),
        ("G (\\x. ", "x > 0", ")"),
        ("∀x. ", "x > 0", ""),
        ("x > 0 /\\ (F true \\/ ", "x = 0", ")"),
        ("x > # => ", "x = 0", ""),
        ("", "0 < x", " + # * x"),
        ("not ", "x > 0", ""),
    ],
)
def test_depth(before: str, inner: str, after: str) -> None:
    left, right = ("".join(part.replace("#", str(i)) for i in range(DEPTH)) for part in (before, after))
    system = hes(f"S =v {left}{inner}{right}. F p =v p. G k =v k 0.")
    assert read(print_system(system)) == system


def test_examples_and_manual_read() -> None:
    blocks = re.findall(r"```hes\n(.*?)```", (ROOT / "docs/manual/formulas.md").read_text("utf-8"), re.DOTALL)
    files = [path.read_text("utf-8") for path in sorted(ROOT.glob("examples/*.hes"))]
    assert {dialect_of(text) for text in blocks} == {"hes", "homusat", "muclp"}
    for text in [*blocks, *files]:
        assert read(text).equations


@pytest.mark.parametrize("name", ["abstraction", "refinement"])
def test_example_is_valid(name: str) -> None:
    assert evaluate(read((ROOT / f"examples/{name}.hes").read_text("utf-8")))


def test_only_the_reader_imports_the_parser() -> None:
    program = "import sys, hflz.syntax.dialect, hflz.syntax.printer; assert 'hflz.syntax.lalr' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)
