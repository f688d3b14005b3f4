"""What testing and path exploration find, and how small they make it."""

import pytest

from hflz.frontend import Witness
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.queries import ask_z3
from hflz_ocaml.running import runs
from ocaml.running.runnable import Runnable

pytestmark = pytest.mark.usefixtures("deep")

_COUNTER = "let main n = let c = ref 0 in for _ = 1 to n do c := (!c + 1) land 255 done; assert (n <= 0 || !c > 0)"
_CYCLE = """type node = { mutable next : node option }
let main n = match n.next with Some { next = Some k as m } -> assert (k != n) | _ -> ()"""


@pytest.mark.parametrize(
    ("search", "text", "call"),
    [
        ("testing", _COUNTER, "main 256"),
        ("testing", "let main (l : int list) = assert (List.length l < 300)", f"main [{'; '.join('0' * 300)}]"),
        ("testing", 'let main s = assert (s <> "open " ^ "sesame")', 'main "open sesame"'),
        ("testing", "let main a b = a := 1; b := 2; assert (!a = 1)", "let v1 = {contents = 0} in main v1 v1"),
        ("testing", _CYCLE, "let rec v1 = {next = Some v1} in main v1"),
        ("testing", "let main ~a ?(b = 0) (c, d) = assert (b >= 0 || a || c = d + 1)", "main ~a:false ~b:(-1) (0, 0)"),
        ("testing", "module M = struct type t = A | B of char let f x = assert (x = A) end", "M.f (M.B 'a')"),
        ("paths", "let main = List.iteri (fun i x -> assert (i < 2 || 3 * x <> 370370367))", "main [0; 0; 123456789]"),
        ("paths", "let main y = if y > 2000 && y mod 100 = 0 then assert (y mod 400 = 0 || y > 2150)", "main 2100"),
        (
            "paths",
            "let rec f s i = i = 5 || (Char.code s.[i] = 70 + 3 * i && f s (i + 1))\n"
            "let main s = assert (String.length s < 5 || not (f s 0))",
            'main "FILOR"',
        ),
        (
            "paths",
            "let main n k = let c = ref 0 in for _ = 1 to n do incr c done; assert (!c < 300 || 3 * k <> 370370367)",
            "main 300 123456789",
        ),
    ],
)
def test_the_call_is_shrunk(search: str, text: str, call: str) -> None:
    assert Runnable(text).report_by(search)[1] == f"call: {call}"


def test_a_long_run_of_equal_draws() -> None:
    text = "let rec f k = assert (k < 40); if Random.int 6 = 3 then f (k + 1)\nlet main () = f 0"
    assert Runnable(text).report_by("testing")[3] == "  p.ml:1:35: Random.int gives 3 (40 times)"


def test_a_witness_within_the_machine_limits_is_preferred() -> None:
    lines = Runnable("let main x = assert (x <= max_int); assert (x * 3 <> 370370367)", ideal=True).report_by("paths")
    assert lines[1:] == ["call: main 123456789"]
    lines = Runnable("let main x = assert (x <= max_int)", ideal=True).report_by("paths")
    assert lines[1] == f"call: main {2**62}" and "more than 63 bits" in lines[2]


@pytest.mark.parametrize("search", ["testing", "paths"])
def test_overflow(search: str) -> None:
    lines = Runnable("let rec f n = if n <= 0 then 1 else n * f (n - 1)", overflow=True).report_by(search)
    assert "integer overflow: the result 51090942171709440000 is above max_int" in lines[0]
    assert lines[1] == "call: f 21" and not lines[-1].startswith("note")


def test_the_trace_shows_tail_calls_and_arguments_as_they_were() -> None:
    goal = Runnable("""let take r = decr r; !r
let rec drain r ~by = assert (take r <> 0); drain r ~by
let main () = drain (ref 9) ~by:"me" """)
    witness = goal.found_by("testing")
    assert goal.failure_report(witness)[2:] == [
        "trace:",
        "  main ()",
        '    drain {contents = 9} ~by:"me"',
        "    ... 9 calls",
        '    drain {contents = 4} ~by:"me"',
        "    ... 1 call",
        '    drain {contents = 3} ~by:"me"',
        "    ... 1 call",
        '    drain {contents = 2} ~by:"me"',
        "    ... 1 call",
        '    drain {contents = 1} ~by:"me"',
        "      take {contents = 1} = 0",
    ]
    assert len(full := goal.explain(witness)) == 20 and full[3] == "      take {contents = 9} = 8"


def test_a_witness_without_data_means_empty_arguments() -> None:
    goal = Runnable('let main s n = assert (s <> "" || n <> 1)')
    goal.check_witness(Witness({"entry": "main", "arguments": [1], "draws": []}), ask_z3)
    with pytest.raises(Rejected):
        goal.check_witness(Witness({"entry": "main", "arguments": [2], "draws": []}), ask_z3)


@pytest.mark.parametrize(
    "change",
    [{"data": [1]}, {"data": [1, 256, 0]}, {"data": [1, 97, 0, 0]}, {"data": [True, 97, 0]}, {"data": 1}, {"more": []}],
)
def test_damaged_data_is_rejected(change: dict[str, object]) -> None:
    goal = Runnable('let main s = assert (s = "")')
    data = {"entry": "main", "arguments": [], "draws": [], "data": [1, 97, 0]}
    goal.check_witness(Witness(data), ask_z3)
    with pytest.raises(Rejected):
        goal.check_witness(Witness({**data, **change}), ask_z3)


def test_inputs_must_fit_when_overflow_counts() -> None:
    with pytest.raises(Rejected, match="out of range"):
        witness = Witness({"entry": "main", "arguments": [2**62], "draws": []})
        Runnable("let main x = x + 0", overflow=True).check_witness(witness, ask_z3)


@pytest.mark.parametrize("termination", [False, True])
def test_an_endless_run_without_inputs_is_given_up(termination: bool, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(runs, "FULL_FUEL", 20_000)
    goal = Runnable("let rec f x = f (x + 1)\nlet main () = f 0", termination)
    with pytest.raises(Undecided, match="too long"):
        goal.found_by("testing")
    with pytest.raises(Undecided):
        goal.check_witness(Witness({"entry": "main", "arguments": [], "draws": []}), ask_z3)
