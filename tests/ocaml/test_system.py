"""Channels, files and the other modules about the system, against the real OCaml. Each call logs its result."""

import subprocess
from itertools import product
from pathlib import Path

import pytest

from hflz_chc.support.limits import unlimited
from hflz_ocaml.ir.platforms import Platform
from hflz_ocaml.running.runs import Runner
from hflz_ocaml.running.values import text_of
from ocaml.compilers import OCAML5, OCaml, each_version
from ocaml.oracles import checked

_PRELUDE = """
let log = Buffer.create 16
let name e = Printexc.to_string e
let show f = Buffer.add_string log (try f () with e -> name e); Buffer.add_char log '\\n'
let int, bool, str, chr = string_of_int, string_of_bool, String.escaped, Char.escaped
let unit () = "()"
let option f = function None -> "None" | Some x -> "Some " ^ f x
let list f l = String.concat ";" (List.map f l)
let file text = let name, oc = Filename.open_temp_file "a" "b" in output_string oc text; close_out oc; name
let reading text f = let name = file text in let ic = open_in name in Sys.remove name; f ic
let written f =
  let name = file "" in let oc = open_out name in f oc; close_out oc;
  let ic = open_in_bin name in Sys.remove name; str (really_input_string ic (in_channel_length ic))
let closed_in () = reading "ab" (fun ic -> close_in ic; ic)
let closed_out () = let name = file "" in let oc = open_out name in Sys.remove name; close_out oc; oc
let twice f x = let first = f x in first ^ "|" ^ f x
"""

_RANGES = ["0 0", "0 3", "1 2", "3 0", "2 2", "(-1) 1", "1 (-1)", "1 max_int"]
_TEXTS = ['""', '"a"', '"\\n"', '"a\\r\\n\\nb"', '"\\255bcd\\001\\002\\003\\004"']
_NAMES = ["", ".", "..", "/", "//", "a", "a/", "/a", "a//b", "//a//b//", "./a", "../a", ".a", "..a.b", "a.", "a.b.c"]
_NAMES += ["a.b/c", "a/.b", "a/b.c/", "a'b"]


def _on_each_text(read: str) -> str:
    return f"list (fun text -> try str (reading text (fun ic -> {read})) with e -> name e) [{'; '.join(_TEXTS)}]"


_READS = [
    "twice input_line ic",
    "twice (fun ic -> chr (input_char ic)) ic",
    "twice (fun ic -> int (input_byte ic)) ic",
    "twice (fun ic -> int (input_binary_int ic)) ic",
    *[f"really_input_string ic ({n})" for n in (-1, 0, 2, "max_int")],
    "ignore (input_line ic); int (pos_in ic) ^ int (in_channel_length ic)",
    "seek_in ic 2; input_line ic",
    """let b = Buffer.create 1 in
       (try Buffer.add_channel b ic 3 with End_of_file -> Buffer.add_char b '!'); Buffer.contents b""",
    "Digest.to_hex (Digest.channel ic 1) ^ Digest.to_hex (Digest.channel ic (-1))",
]
_OPTIONAL_READS = [
    "twice (fun ic -> option str (In_channel.input_line ic)) ic",
    "twice (fun ic -> option int (In_channel.input_byte ic)) ic",
    "twice (fun ic -> option str (In_channel.really_input_string ic 3)) ic",
    "twice In_channel.input_all ic",
    "list str (In_channel.input_lines ic)",
    "In_channel.seek ic 1L; Int64.to_string (Int64.add (In_channel.pos ic) (In_channel.length ic))",
]

_CHANNELS = [
    *map(_on_each_text, _READS),
    *[
        f"reading \"xy\" (fun ic -> let b = Bytes.make 3 '.' in let r = {read} ic b {each}) in r ^ Bytes.to_string b)"
        for read, each in product(["int (input", "unit (really_input"], _RANGES)
    ],
    *[f'written (fun oc -> output_substring oc "abc" {each})' for each in _RANGES],
    *[f'written (fun oc -> output oc (Bytes.of_string "abc") {each})' for each in _RANGES],
    "written (fun oc -> output_byte oc (-2); output_char oc 'a'; output_binary_int oc (-70000); flush oc)",
    """written (fun oc -> let print f = Printf.fprintf oc f in print "a%d%ab%!" 1 output_string "c")""",
    *[
        f"""let name = file "" in let oc = open_out name in Printf.fprintf oc "{each}" 1;
           let n = in_channel_length (open_in name) in Sys.remove name; int n"""
        for each in ("%d", "a%d%!", "a%!%d")
    ],
    """written (fun oc -> Format.fprintf (Format.formatter_of_out_channel oc) "@[%d@ a@]@." 1)""",
    """written (fun oc -> Printf.fprintf oc "%d-%s" 1 "a"; let b = Buffer.create 1 in
       Buffer.add_char b 'b'; Buffer.output_buffer oc b)""",
    *[f"{read} (closed_in ()))" for read in ("str (input_line", "chr (input_char", "unit (close_in")],
    *[f"really_input_string (closed_in ()) {n}" for n in (0, 1)],
    *[f"unit ({write} (closed_out ()) {what})" for write, what in [("output_string", '""'), ("output_string", '"a"')]],
    "unit (output_char (closed_out ()) 'a')",
    "unit (flush (closed_out ()); close_out (closed_out ()))",
    """let name = file "" in let oc = open_out name in output_string oc "a";
       let before = in_channel_length (open_in name) in flush_all ();
       let after = in_channel_length (open_in name) in Sys.remove name; int before ^ int after""",
    """let name = file "a" in let oc = open_out_gen [Open_append; Open_creat] 0o644 name in
       output_string oc "b"; close_out oc; let other = file "c" in Sys.rename name other;
       let text = input_line (open_in other) in Sys.remove other; text ^ bool (Sys.file_exists name)""",
    'input_line (open_in "")',
    'unit (Sys.remove "")',
    "bool (stdout == stdout && stdout != stderr)",
]

_PARTS = """
let parts s = Filename.(list str [
  basename s; dirname s; extension s; remove_extension s; quote s; concat s "x"; bool (is_relative s);
  bool (is_implicit s); option str (chop_suffix_opt ~suffix:".b" s);
  (try chop_suffix s ".c" with Invalid_argument m -> m); (try chop_extension s with Invalid_argument m -> m)])
"""
_FILENAMES = [
    *[f'parts "{name}"' for name in _NAMES],
    """Filename.(current_dir_name ^ parent_dir_name ^ dir_sep ^ null) ^ Sys.os_type ^
       list bool Sys.[unix; win32; cygwin]""",
    """list int Sys.[sigabrt; sigint; sigkill; sigterm; sigusr1; sigchld; sigprof; sigbus; sigxfsz;
       max_floatarray_length]""",
]

_OTHERS = [
    *[f'Digest.to_hex (Digest.substring "abc" {each})' for each in _RANGES],
    *[f'Digest.to_hex (Digest.subbytes (Bytes.of_string "abc") {each})' for each in _RANGES],
    *[f"str (Digest.from_hex {text})" for text in ('"0a"', "(String.make 32 'F')", "(String.make 32 'g')")],
    'Digest.to_hex "a"',
    'Printexc.(list to_string [Not_found; Exit; Failure "a\\"b\\n\\233"; End_of_file; Division_by_zero])',
    "__FILE__ |> Filename.basename",
    "int __LINE__ ^ let _, line, first, last = __POS__ in list int [line; first; last]",
    "let s = __LOC__ in let i = String.index s ',' in String.sub s i (String.length s - i)",
    """let s = Random.State.make [|1; 2|] in Random.init 4; let a = Random.State.int s 1000 in
       let t = Random.State.copy s in let b = Random.int 1000 in let c = Random.State.bits s in
       list int [a; b; c; Random.State.bits t]""",
    "int (Random.State.int (Random.State.make [||]) 0)",
    """Printexc.register_printer (function Exit -> Some "out" | Not_found -> raise Exit | _ -> None);
       list Printexc.to_string [Exit; Not_found]""",
]
_SINCE_5 = [
    *map(_on_each_text, _OPTIONAL_READS),
    """let name = file "" in Out_channel.(with_open_text name (fun oc -> output_string oc "a"));
       let text = In_channel.(with_open_bin name input_all) in Sys.remove name; text""",
    *[
        f'Digest.{each}.(to_hex (of_hex (to_hex (string "abc"))))'
        for each in ("MD5", "BLAKE128", "BLAKE256", "BLAKE512")
    ],
    *[f'{each}.of_hex "0a"' for each in ("Digest", "Digest.MD5", "Digest.BLAKE128")],
    "let m = Mutex.create () in Mutex.lock m; bool (Mutex.try_lock m)",
    "let m = Mutex.create () in Mutex.protect m (fun () -> unit (Mutex.lock m))",
    "unit (Mutex.unlock (Mutex.create ()))",
    *[
        f"""let open Domain.DLS in let n, first = ref 0, ref ignore in
           let k = new_key ~split_from_parent:(fun _ -> assert false) (fun () -> incr n; !first (); 10 * !n) in
           {each}; let seen = twice (fun k -> try int (get k) with Exit -> "Exit") k in seen ^ int !n"""
        for each in (
            "()",
            "set k 5",
            "set k (get k + 1)",
            "first := (fun () -> set k 7)",
            "first := (fun () -> if !n = 1 then raise Exit)",
            "first := (fun () -> if !n < 3 then ignore (get k))",
        )
    ],
    "let s = Semaphore.Counting.make 1 in twice (fun s -> bool (Semaphore.Counting.try_acquire s)) s",
    "unit (ignore (Semaphore.Counting.make (-1)))",
    """let s = Semaphore.Binary.make false in Semaphore.Binary.(release s; release s;
       twice (fun s -> bool (try_acquire s)) s)""",
]

_DYNARRAY = """
let on_arrays f =
  let attempt l = let d = Dynarray.of_list l in
    let result = try f d with Invalid_argument _ -> "invalid" | Not_found -> "none" in
    result ^ list int (Dynarray.to_list d) in
  list attempt [[]; [4]; [1; 2; 3]]
let shown d = list int (Array.to_list (Dynarray.to_array d))
"""
_ON_ARRAYS = [
    "int (get d 1 + get_last d)",
    "unit (set d 0 7)",
    "int (pop_last d) ^ option int (pop_last_opt d)",
    "unit (remove_last d; truncate d 1; add_last d 5; set_capacity d 1)",
    "unit (append d (copy d); append_seq d (List.to_seq [8]))",
    "shown (mapi ( + ) (filter (fun x -> x <> 2) d)) ^ shown (init (length d - 1) succ)",
    "iteri (fun i x -> if i = 0 then set d (length d - 1) 9) d; int (fold_right ( - ) d (fold_left ( - ) 0 d))",
    "option int (find_index (( < ) 1) d) ^ bool (mem 4 d) ^ list int (List.of_seq (to_seq_rev d))",
]

_ARG = """
let parse words =
  let seen = ref [] and flag = ref false and n = ref 0 and s = ref "" in
  let note text = seen := text :: !seen in
  let specs = Arg.(align [
    "-u", Unit (fun () -> note "u"), ""; "-f", Set flag, ""; "-n", Set_int n, ""; "-s", Set_string s, "";
    "-b", Bool (fun b -> note (bool b)), ""; "-y", Symbol (["a"; "b"], note), ""; "-r", Rest note, "";
    "-t", Tuple [Int (fun i -> note (int i)); Clear flag; String note], "";
    "-x", Float (fun x -> note (string_of_float x)), "";
    "--", Rest_all (fun all -> note (list str all)), ""]) in
  let anonymous word = if word = "bad" then raise (Arg.Bad "") else note word in
  (try Arg.parse_argv ~current:(ref 0) (Array.of_list ("p" :: String.split_on_char ' ' words)) specs anonymous ""
   with Arg.Bad _ -> note "Bad" | Arg.Help _ -> note "Help");
  list str (bool !flag :: int !n :: !s :: !seen)
"""
_WORDS = [
    "",
    "a -u -f b",
    "-n 3 -n=0x1f -s -u",
    "-n x",
    "-n",
    "-u=1",
    "-s=a=b -",
    "-b true -b 1",
    "-y b -y c",
    "a bad c",
]
_WORDS += ["-f -t 1 w z", "-t=1", "-r -u a", "-- -u a", "--", "-help", "--help a", "-help=1", "-x 1e2 -z", "-r=a"]

_LEXER = r"""
rule token = parse
  | ' '+ { token lexbuf }
  | '\n' { Lexing.new_line lexbuf; token lexbuf }
  | (['a'-'z']+ as key) ('=' (['0'-'9']+ as value))? { key ^ ":" ^ Option.value value ~default:"-" }
  | "<<<" | '<' { Lexing.lexeme lexbuf }
  | '"' { quoted lexbuf }
  | eof { "" }
and quoted = parse [^ '"']* '"' { Lexing.lexeme lexbuf }
"""
_TOKENS = """
let rec tokens b =
  match token b with
  | "" -> []
  | t -> let p = Lexing.lexeme_start_p b in let at = list int [p.pos_lnum; p.pos_bol; p.pos_cnum;
    Lexing.lexeme_end b] in
    (t ^ at) :: tokens b
"""


def _compare(calls: list[str], ocaml: OCaml, definitions: str = "") -> None:
    text = _PRELUDE + definitions + "".join(f"let () = show (fun () ->\n  {call})\n" for call in calls)
    real = ocaml.run(text + "let () = print_string (Buffer.contents log)")
    assert real.status == 0, real.errors
    with unlimited():
        program = checked(text + "let () = failwith (Buffer.contents log)", [Platform(ocaml.version)])
        run = (runner := Runner(program, real=True)).follow([])
    assert run.failed and not run.choices, program.place(runner.interpreter.node.at)
    ours = text_of(run.failed.exception[1]).decode("latin-1").splitlines()
    assert dict(zip(calls, ours, strict=True)) == dict(zip(calls, real.output.splitlines(), strict=True))


@each_version
@pytest.mark.parametrize("calls", [_CHANNELS, _OTHERS], ids=["channels", "others"])
def test_calls_agree_with_ocaml(calls: list[str], ocaml: OCaml) -> None:
    _compare(calls, ocaml)


@OCAML5.needed
def test_the_newer_modules_agree_with_ocaml() -> None:
    _compare([*_SINCE_5, *[f"on_arrays Dynarray.(fun d -> {each})" for each in _ON_ARRAYS]], OCAML5, _DYNARRAY)


@each_version
def test_names_of_files_are_split_as_in_ocaml(ocaml: OCaml) -> None:
    _compare(_FILENAMES, ocaml, _PARTS)


@each_version
def test_options_are_parsed_as_in_ocaml(ocaml: OCaml) -> None:
    _compare([f'parse "{words}"' for words in _WORDS], ocaml, _ARG)


@each_version
def test_a_generated_lexer_runs_as_in_ocaml(ocaml: OCaml, tmp_path: Path) -> None:
    (tmp_path / "l.mll").write_text(_LEXER)
    subprocess.run(["ocamllex", "-q", "l.mll"], cwd=tmp_path, env=ocaml.environment, check=True)
    texts = ['""', '"ab=12 c\\nd= "', '"<< <<<<"', '"a\\n\\"b c\\"x=1"', '"\\"a"', '"a?"']
    buffers = ["Lexing.from_string {}", "reading {} Lexing.from_channel", "Lexing.from_string ~with_positions:false {}"]
    calls = [f"list str (tokens ({buffer.format(text)}))" for buffer, text in product(buffers, texts)]
    _compare(calls, ocaml, (tmp_path / "l.ml").read_text() + _TOKENS)
