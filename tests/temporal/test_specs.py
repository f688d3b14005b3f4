import pytest

import hflz
from hflz_chc.support.source import Source
from hflz_ocaml import FRONTEND

PROGRAM = """type reply = Found of int * bool | Missing
type handle = { id : int; name : string }
let find key = if key > 0 then Found (key + 1, true) else Missing
let close h = ()
let check n = if n = 7 then raise Not_found
let same x = x
let alias = same same
let unused () = ()
let rec next ?(by = 1) n = if n > 0 then next ~by (n - by)
let main n =
  event "Start";
  ignore (find n, same 1, same true, alias 2);
  close { id = n; name = "log" };
  next 2;
  if n = 9 then exit 1;
  check n;
  ignore (Mutex.create ())
"""


def verify(path, **options):
    return hflz.verify(path, reader="embedded", jobs=1, timeout=60, **options)


@pytest.mark.parametrize(
    ("spec", "verdict"),
    [
        ('Start and next not event "Start"', "holds"),
        ("forall k: int. always (return find k = Found (r, true) when r != k + 1 implies false)", "holds"),
        ("always not return find(k) = Missing when k > -1", "fails"),
        ('forall k: int. always (call find k implies eventually call close {id = k; name = "log"})', "holds"),
        ("always (raise check = Not_found implies next always crashes)", "holds"),
        ("eventually return check", "fails"),
        ("forall k: int. always (call close {id = k} implies once call find k)", "holds"),
        ("always (call check implies (not call close) since Start)", "fails"),
        ("Start leadsto call close", "holds"),
        ("(eventually call Mutex.create) or (eventually call find 9) or eventually crashes", "holds"),
        ("always not call next(_, 0)", "fails"),
        ("eventually call unused", "fails"),
        ("[Start] (<exits> true and <crashes> true)", "fails"),
        ("<Start> <crashes> true and <Start> <exits> true", "holds"),
    ],
)
@pytest.mark.sampled
def test_events_and_their_values(file, spec, verdict):
    path = file(PROGRAM, "p.ml")
    result = verify(path, spec=spec)
    assert result.verdict == verdict
    assert hflz.check(path, result.certificate, reader="embedded").verdict == "accepted"


@pytest.mark.parametrize(
    ("spec", "column", "message"),
    [
        ("always not Stat", 12, 'no `event "Stat"`; did you mean `Start`'),
        ("always not call fnd", 17, "no function `fnd`"),
        ("always not call find n", 22, "nothing says what `n` is"),
        ("always not call find 1 2", 24, "takes only 1 argument"),
        ("always not call same 1", 22, "several types"),
        ("always not call alias", 17, "not defined with parameters"),
        ("forall h: int. always not call close h", 38, "different types"),
        ("always not return find = None", 26, "has no `None`"),
        ("always exists k: int. call find k", 8, "at its head"),
        ("nu X. Start and [] X", 1, "inside a modality"),
        ("AG Start", 1, "not in CTL"),
        ("always Start and exits", 14, "say how far"),
        ("always (Start", 14, "expected"),
    ],
)
def test_a_bad_spec_is_located(spec, column, message):
    with pytest.raises(hflz.InputError, match=message) as error:
        FRONTEND.load(Source("p.ml", PROGRAM), {"spec": spec, "reader": "embedded"})
    assert f"--spec:1:{column}:" in str(error.value)


def test_a_bad_attribute_is_located_in_the_file():
    text = 'let main () = event "A"\n[@@@hflz.spec "always (\\"A\\" or B)"]'
    with pytest.raises(hflz.InputError, match=r"p\.ml:2:33: .*no `event \"B\"`"):
        FRONTEND.load(Source("p.ml", text), {"reader": "embedded"})
    assert FRONTEND.load(Source("p.ml", text), {"reader": "embedded", "no_spec": "true"}).verdicts[0] == "safe"


@pytest.mark.parametrize(
    ("good", "bad", "line"),
    [
        ("files", "files-escaping", "13:61: call read 3"),
        ("lock", "lock-leaking", "10:3: call acquire ()"),
        ("retry", "retry-giving-up", "events that repeat for ever:"),
    ],
)
def test_the_examples(examples, good, bad, line):
    assert verify(examples / f"temporal/{good}.ml").verdict == "holds"
    result = verify(examples / f"temporal/{bad}.ml")
    assert result.verdict == "fails" and any(each.endswith(line) for each in result.report)


def test_a_witness_does_not_fit_a_spec_that_holds(file):
    path = file('let main n = if n > 0 then event "A" else event "B"', "p.ml")
    certificate = verify(path, spec="always not A").certificate
    certificate["evidence"]["data"]["arguments"] = [0]
    assert hflz.check(path, certificate, reader="embedded").verdict == "rejected"


COIN = 'let rec main () = if Random.bool () then event "Heads" else (event "Tails"; main ())\n'


@pytest.mark.parametrize(
    ("fairness", "verdict"),
    [
        ("fairness: (Tails, Heads)", "terminating"),
        ("fairness: (Always, Heads)", "terminating"),
        ("fairness: (Heads, Never) (* fairness: (Tails, Never) *)", "nonterminating"),
        ("valcegar main : unit -> X", "nonterminating"),
    ],
)
def test_fair_termination(file, fairness, verdict):
    assert verify(file(f"{COIN}(*{{SPEC}} {fairness} {{SPEC}}*)", "p.ml"), termination=True).verdict == verdict


def test_fairness_hears_an_event_whose_name_is_computed(file):
    text = 'let rec main () = event "A"; event ("B" ^ "C"); main ()\n(*{SPEC} fairness: (A, BC) {SPEC}*)'
    assert verify(file(text, "p.ml"), termination=True).verdict == "nonterminating"


@pytest.mark.parametrize(("pair", "message"), [("(Tail, Heads)", "rules out no run"), ("Tails", "two events")])
def test_bad_fairness_is_located(pair, message):
    source = Source("p.ml", f"{COIN}(*{{SPEC}} fairness: {pair} {{SPEC}}*)")
    with pytest.raises(hflz.InputError, match=f"p.ml:2:10: .*{message}"):
        FRONTEND.load(source, {"termination": "true", "reader": "embedded"})


def test_a_function_goes_by_the_module_of_its_file_and_a_program_may_define_event(file):
    path = file('let event (_ : string) = ()\nlet log s = event s\nlet main n = if n < 3 then log "Small"', "job.ml")
    assert verify(path, spec="always (call Job.main n when n < 3 implies next Small)").verdict == "holds"
    assert verify(path, spec="always (call Job.main n when n < 4 implies next Small)").verdict == "fails"


def test_the_loops_of_the_library_need_no_ranking():
    source = Source("p.ml", 'let main l = List.iter (fun _ -> event "A") (List.sort compare l); event "B"')
    goal = FRONTEND.load(source, {"spec": "A until B", "reader": "embedded"})
    assert all(each.greatest for each in goal.views()[0].system.equations)
