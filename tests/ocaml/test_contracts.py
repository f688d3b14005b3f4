"""Gospel contracts: what their clauses mean in runs, what is left unchecked, and their replays under the real OCaml."""

import subprocess
from itertools import product
from random import Random

import pytest

import hflz
from hflz.certificate.checker import about_witness, check
from hflz.explanation.checks import bounded_proof
from hflz.frontend import Obstacle, Witness
from hflz.support.inputs import read
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Source
from hflz_ocaml import FRONTEND
from hflz_ocaml.audit.verdicts.subject import read_subject
from hflz_ocaml.running.checkers.witnesses import witness_of
from hflz_ocaml.running.runs import Runner
from hflz_ocaml.running.searches.fuzzing import Fuzzer
from ocaml.support import load

needs_ocaml = pytest.mark.needs("ocaml")
READERS = ["embedded", pytest.param("compiler", marks=needs_ocaml)]


def failing_run(goal):
    runner = Runner(goal.program)
    fuzzer = Fuzzer(runner, 0)
    with unlimited():
        run = next((run for _ in range(120) if (run := fuzzer.run(2000)).failed), None)
        return run and witness_of(runner, run)


def failure(text, **options):
    """The first line of the report, without the file, or `None` if a hundred runs pass."""
    goal = load(text, **options)
    assert not goal.program.reading.unchecked
    witness = failing_run(goal)
    with unlimited():
        return witness and goal.failure_report(witness)[0].removeprefix("p.ml:")


def replayed(goal, folder):
    witness = failing_run(goal)
    with unlimited():
        (output,) = goal.outputs(witness)
    (folder / "replay.ml").write_text(output.text)
    return subprocess.run(["ocaml", "replay.ml"], cwd=folder, capture_output=True, text=True, check=False)


SORT = "let f (a : int array) = Array.sort compare a\n"
DIVIDE = "let f x y = (x / y, x mod y)\n"
LISTS = "let f (l : int list) = List.rev l\n"
STACK = "type t = { mutable items : int list; mutable size : int }\n"
STACK += "let f x s = s.items <- x :: s.items; s.size <- s.size + 1\n"
COUNTER = "let c = ref 0\nlet now () = !c\nlet f () = incr c; !c\n"
FIND = "exception Bad of int\nlet f x = if x < 0 then raise (Bad x) else if x = 0 then raise Not_found else x\n"
CHECKED = 'let f x = if x < 0 then invalid_arg "f" else x\n'

CASES = [
    (DIVIDE, "q, r = f x y requires y > 0 /\\ x >= 0 ensures x = q * y + r ensures 0 <= r {} y", "<", "< 1 <"),
    (DIVIDE, "requires y <> 0 ensures let (q, r) = result in mod x y = {}", "r", "q"),
    (SORT, "f a ensures forall i j. 0 <= i < j < Array.length a -> a[i] {} a.(j)", "<=", "<"),
    (SORT, "f a ensures {}", "Array.permut a (old a)", "a = old a"),
    (SORT, "f a ensures forall i. 0 <= i < length a -> exists j. 0 <= j {} && a.(j) = old a.(i)", "< length a", "<= i"),
    (SORT, "f a requires forall i. 0 < i < length a -> a.(i - 1) {} a.(i) ensures a = old a", "<=", "<>"),
    (SORT, "f a ensures Array.to_bag a = Bag.of_seq (old a{})", "", "[1 ..]"),
    (LISTS, "r = f l ensures forall x. List.mem x r <-> {}List.mem x l", "", "x > 0 && "),
    (LISTS, "r = f l requires forall x. List.mem x l -> x > 0 ensures List.for_all (fun x -> x > {}) r", "0", "1"),
    (LISTS, "r = f l ensures match l with [] -> r = [] | x :: _ -> x = r[List.length r {}]", "- 1", "* 0"),
    (LISTS, "r = f l ensures forall m : int list. List.rev (m @ l) = r @ {}m", "List.rev ", ""),
    (STACK, "f x s modifies s ensures s.size = old s.size + {} && s.items = x :: old s.items", "1", "2"),
    (COUNTER, "r = f () ensures r = old (now ()) + {} && r = old !c + 1", "1", "0"),
    (FIND, "r = f x raises Bad n -> n {} 0 | Not_found", "<", "< -1 +"),
    (FIND, "r = f x raises Not_found raises Bad {}", "_", "0"),
    (CHECKED, "r = f x checks x {}", ">= 0", "> 0"),
    (CHECKED, "r = f x checks x {}", ">= 0", ">= -1"),
    ("let f ~x ?(y = 1) () = x + y\n", "r = f ~x ?y () ensures y = None -> r = x + {}", "1", "2"),
    ("let f (x, y) = max x y\n", "r = f (a, b) ensures not r < a /\\ (r = a \\/ r = {})", "b", "0"),
    ("let f c = c = 'a'\n", "r = f c ensures forall b : bool. b = r -> (b <-> c = '{}')", "a", "b"),
    ("let ( + ) = ( - )\nlet f x = x + 1\n", "r = f x ensures r {} 1 = x", "+", "-"),
    ("let f = 3\n", "ensures f {} 3", "=", ">"),
]


@pytest.mark.parametrize(("code", "contract", "right", "wrong"), CASES)
def test_a_true_contract_passes_and_its_twin_is_broken(code, contract, right, wrong):
    assert failure(f"{code}(*@ {contract.format(right)} *)") is None
    assert "broken contract: " in failure(f"{code}(*@ {contract.format(wrong)} *)")


@needs_ocaml
@pytest.mark.parametrize(("code", "contract", "right", "wrong"), CASES[2::5])
def test_the_real_ocaml_breaks_the_same_clause(code, contract, right, wrong, tmp_path):
    text = f"{code}(*@ {contract.format(wrong)} *)"
    ending = replayed(load(text, replay=str(tmp_path / "replay.ml"), reader="compiler"), tmp_path)
    assert (ending.returncode, ending.stderr.strip()) == (2, failure(text).partition(" ")[2])


LOGICAL = """(*@ function rec sum (l : int list) : integer = match l with [] -> 0 | x :: r -> x + sum r *)
(*@ predicate positive (l : int list) = forall i. 0 <= i < List.length l -> l[i] > 0 *)
let f l = List.fold_left ( + ) 0 l
(*@ r = f l
    requires positive l
    ensures r = sum l
    ensures r {} List.length l *)
"""


@pytest.mark.parametrize("reader", READERS)
def test_logical_definitions_and_the_place_of_a_clause(reader):
    assert failure(LOGICAL.format(">="), reader=reader) is None
    assert failure(LOGICAL.format(">"), reader=reader) == "7:5: broken contract: ensures r > List.length l"


@needs_ocaml
def test_both_readers_give_one_formula():
    one, other = [load(LOGICAL.format(">="), reader=each).views()[0].system for each in ("embedded", "compiler")]
    assert one == other


@pytest.mark.parametrize("change", [lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text.rstrip()])
def test_a_file_as_it_is_saved(change, tmp_path):
    (path := tmp_path / "p.ml").write_bytes(change("(* é *)" + LOGICAL.format(">")).encode())
    goal = FRONTEND.load(read(str(path)), {"reader": "embedded"})
    assert goal.failure_report(failing_run(goal))[0].endswith(":7:5: broken contract: ensures r > List.length l")


@pytest.mark.parametrize("reader", READERS)
def test_names_mean_what_they_do_at_the_contract(reader):
    text = """module M = struct type t = A | B let limit = 1 end
let limit = 5
module N = struct
  open M
  let f x = if x = A then 0 else {}
  (*@ r = f x ensures r <= limit && (x = M.B -> r > 0) *)
end
let limit = 9"""
    assert failure(text.format(1), reader=reader) is None
    assert "broken contract" in failure(text.format(2), reader=reader)


CALLER = """let rec half n = if n = 0 then 0 else 1 + half (n - 2)
(*@ r = half n requires n >= 0{} *)
let main n = if n > 0 then ignore (half ({}))"""


def test_callers_and_recursive_calls_must_meet_requires():
    assert failure(CALLER.format(" && n mod 2 = 0", "2 * n")) is None
    assert failure(CALLER.format(" && n mod 2 = 0", "n")) == "2:16: broken contract: requires n >= 0 && n mod 2 = 0"
    assert failure(CALLER.format("", "2 * n")) == "2:16: broken contract: requires n >= 0"


@needs_ocaml
def test_the_replay_of_a_recursive_call(tmp_path):
    ending = replayed(load(CALLER.format("", "2 * n"), replay=str(tmp_path / "replay.ml")), tmp_path)
    assert (ending.returncode, ending.stderr) == (2, "broken contract: requires n >= 0\n")


def test_a_polymorphic_recursion_with_a_contract_about_integers():
    text = "let rec last l = match l with [ x ] -> x | l -> last (List.tl l) (*@ r = last l requires l <> [] && {} *)"
    assert failure(text.format("List.for_all (fun x -> x > 0) l")) is None
    assert "broken contract" in failure(text.format("List.hd l > 0"))


def test_a_function_with_state_is_checked_at_each_call():
    assert failure(COUNTER + "(*@ r = f () ensures r = 1 *)") is None
    assert "ensures r = 1" in failure(COUNTER + "(*@ r = f () ensures r = 1 *) let main () = f () + f ()")


@needs_ocaml
def test_a_hidden_function_is_an_entry_point(tmp_path):
    text = "module M : sig end = struct let f x = x (*@ r = f x ensures r > 0 *) end\nlet main () = ()"
    ending = replayed(load(text, replay=str(tmp_path / "replay.ml")), tmp_path)
    assert (ending.returncode, ending.stderr) == (2, "broken contract: ensures r > 0\n")


def test_an_allowed_exception_is_a_failure_only_of_the_caller():
    text = FIND + "(*@ r = f x raises Not_found | Bad _ *)"
    assert failure(text) is None
    assert "uncaught exception Not_found" in failure(text + "let main () = f 0")


def test_a_clause_that_raises_is_false():
    assert failure("let f a = a.(0) + 1 (*@ r = f a requires a.(0) > 0 ensures r > 1 *)") is None
    assert "broken contract" in failure("let f (a : int array) = () (*@ f a ensures a.(0) = a.(0) *)")


def test_a_call_under_old_raises_only_where_its_value_is_needed():
    stack = "let s : int list ref = ref []\nlet top () = match !s with [] -> raise Exit | x :: _ -> x\n"
    push = "let push x = s := x :: !s (*@ push x ensures (old !s) <> [] -> List.nth !s 1 = old (top ()) *)"
    assert failure(stack + push) is None
    pop = "let pop () = assert (!s <> []); top () (*@ r = pop () ensures r = old (top ()) raises Exit *)"
    assert "Assert_failure" in failure(stack + pop)


def is_typable(goal):
    with unlimited():
        return bounded_proof(goal.views()[0].system) is not None


@pytest.mark.parametrize(
    "text",
    [
        "(*@ predicate rec p (x : integer) = p x *) let f (x : int) = x (*@ r = f x requires x = 0 || p x *)\n"
        "let main y = ignore (f y); assert (y = 0)",
        "let rec p (x : int) : bool = p x\nlet f (x : int) = x (*@ r = f x ensures p x ensures r > x *)",
    ],
)
def test_a_clause_that_never_ends_hides_no_failure(text):
    goal = load(text)
    assert not is_typable(goal)
    assert goal.program.reading.assumptions == ["the recursions in contracts end: `p`"]


def test_old_of_a_ring_proves_nothing():
    text = "type n = { mutable v : int; mutable next : n }\nlet f n = n.v <- 0 (*@ f n ensures n.v = (old n.v) + 1 *)"
    assert [what for _, what in load(text).formulas.opaque] == ["`old` of a value that may be cyclic is not modelled"]


def test_integers_of_a_specification_do_not_wrap():
    program = load("let f x = x (*@ r = f x ensures r + max_int + max_int > r *)").program
    assert not Runner(program, real=True).follow([5]).failed


def test_a_bounded_quantifier_agrees_with_trying_every_value():
    random = Random(0)
    for _ in range(10):
        orders = [random.choice(["<", "<="]) for _ in range(3)]
        shift, target = random.choice(["", " + 1", " - 1"]), random.randint(0, 6)
        guard = f"x {orders[0]} i {orders[1]} j && j{shift} {orders[2]} y"
        text = f"let f x y = assert (x + y = 99) (*@ f x y requires exists i j. {guard} && i + j = {target} *)"
        runner = Runner(load(text).program)
        for x, y in product(range(3), range(5)):
            python = f"{guard} and i + j == {target}".replace("&&", "and")
            holds = any(eval(python, {"x": x, "y": y, "i": i, "j": j}) for i, j in product(range(-2, 8), repeat=2))
            assert bool(runner.follow([x, y]).failed) == holds, (text, x, y)


UNCHECKED = [
    ("let f x = x (*@ r = f x ensures r = *)", "it ends too early"),
    ("let f x = x + 1 (*@ r = f x ensures r = true *)", "has type"),
    ("let f x = x (*@ r = f x ensures sorted r *)", "unbound value `sorted`"),
    ("let f x = x (*@ r = g x ensures r = x *)", "its header names `g`"),
    ("let f x = x (*@ r = f x y ensures r = x *)", "its header has 2 parameters"),
    ("let f x = 2 * x (*@ r = f x ensures exists k. r = 2 * k *)", "the values of `k` cannot be listed"),
    ("let g a = a.(0) <- 1; true\nlet f (a : int array) = () (*@ f a ensures g a *)", "may change something"),
    ("let f p = p 1 + 0 (*@ r = f p ensures r = p 1 *)", "an argument that is a function"),
    ("(*@ function g (x : int) : int *) let f x = x (*@ r = f x ensures r = g x *)", "it has no definition"),
    ("type t = { n : int } (*@ invariant n > 0 *) let f x = x.n", "invariants of types and loops"),
    ("let f x = let g y = y (*@ ensures result = y *) in g x", "it does not follow the definition"),
    (COUNTER + "(*@ r = f () ensures List.map now [ () ] = old (List.map now [ () ]) *)", "`old` cannot keep"),
    ("let c = ref 0\nlet f () = c := 0; [ fun () -> incr c ] (*@ r = f () ensures List.hd r () = () *)", "may change"),
    ("let g = ref ignore\nlet f r = g := (fun () -> incr r) (*@ f r ensures !g () = () *)", "may change something"),
    ("let f x = x - 1 (*@ r = f x ensure r > x *)", "is it `ensures`?"),
    ("let f l = List.rev l (*@ r = f l\n  Requires sorted l *)", "is it `requires`?"),
    ("let f x = decr x (*@ f x\n  modifies x\n  ensure !x > old !x *)", "is it `ensures`?"),
]


@pytest.mark.parametrize(("text", "reason"), UNCHECKED)
def test_an_unread_clause_is_named_and_blocks_every_proof(text, reason):
    goal = load(text)
    (line,) = goal.reservations()
    assert line.startswith("p.ml:") and ": unchecked: `" in line and reason in line
    assert goal.checks()[0].label == line


@pytest.mark.parametrize(
    ("contract", "reason"), [("ensures nonsense", "unchecked"), ("requires 1 > 2 ensures false", "no call was found")]
)
def test_the_checker_refuses_a_proof_that_says_too_little(contract, reason):
    proof = about_witness(Witness({"paths": [[]]}, holds=True))
    assert check(load("let f () = () (*@ f () ensures true *)"), proof).holds
    with pytest.raises(Obstacle, match=reason):
        check(load(f"let f () = () (*@ f () {contract} *)"), proof)


def test_a_rare_precondition_is_found_to_be_met():
    assert not load("let f x y = x - y (*@ r = f x y requires x = 3 * y + 70001 && y > 5000 *)").reservations()


def test_other_comments_and_clauses_without_a_claim_change_nothing():
    text = 'let f x = x (*@ignore*) let s = "(*@ ensures false *)" let g a = a (*@ r = g a pure variant a *)'
    text += " let ensure check n = n + check (*@ ensure check n *) let h = 1 (*@raise Not_found if x < 0*)"
    reading = load(text).program.reading
    assert not reading.contracts and not reading.unchecked


def test_a_clause_may_call_what_changes_only_its_own_data():
    total = "let total a = let s = ref 0 and b = Array.copy a in Array.sort compare b; s := Array.length b; !s\n"
    assert failure(total + "let f (a : int array) = Array.length a (*@ r = f a ensures r = total a *)") is None


def test_a_clause_may_call_a_result_if_nothing_has_effects():
    assert "broken contract" in failure("let f x = [ fun y -> x - y ] (*@ r = f x ensures List.hd r 1 > x *)")


def test_attributes_are_specifications_too():
    assert "ensures r > x" in failure("let f x = x + 0 [@@gospel {| r = f x ensures r > x |}]")


def test_termination_is_asked_under_requires_alone(file):
    text = "let rec f n = if n = 0 then 0 else f (n - 1) (*@ r = f n requires n >= 0 ensures r = 1 *)"
    assert hflz.verify(file(text, "p.ml"), termination=True, reader="embedded").verdict == "terminating"


@needs_ocaml
def test_the_contract_of_an_interface(tmp_path):
    (tmp_path / "m.ml").write_text("let less x = x - 1\nlet g x = if x < 0 then raise Not_found else less x\n")
    (tmp_path / "m.mli").write_text("val g : int -> int\n(*@ r = g x\n  ensures r >= 0\n  raises Not_found -> x < 0 *)")
    source = read(str(tmp_path / "m.ml"))
    goal = FRONTEND.load(source, {"replay": str(tmp_path / "replay.ml")})
    assert goal.failure_report(failing_run(goal))[0].endswith("m.mli:3:3: broken contract: ensures r >= 0")
    assert replayed(goal, tmp_path).stderr == "broken contract: ensures r >= 0\n"
    assert [set(each.documented) for each in read_subject(source).functions] == [{"Not_found"}]


@needs_ocaml
def test_the_requires_of_both_files_must_be_met_together(tmp_path):
    (tmp_path / "m.ml").write_text("let f (x : int) : int = assert false\n(*@ r = f x requires x < 0 *)")
    (tmp_path / "m.mli").write_text("val f : int -> int\n(*@ r = f x requires x > 0 *)")
    source = read(str(tmp_path / "m.ml"))
    (line,) = FRONTEND.load(source, {}).reservations()
    assert "no call was found" in line
    assert any("no call was found" in each.skipped for each in read_subject(source).functions if each.skipped)


def test_an_audit_lists_what_it_cannot_check():
    text = "type t = int (*@ invariant true *) let f x = x + 1 (*@ r = f x requires x < x *)"
    skipped = [each.skipped for each in read_subject(Source("p.ml", text), "embedded").functions if each.skipped]
    assert [each.split()[0] for each in skipped] == ["unchecked:", "no"]
