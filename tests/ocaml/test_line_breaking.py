"""Random documents, laid out by the model of `Format` and by the real one."""

from random import Random

from amounts import rounds
from ocaml.compilers import OCaml, each_version
from ocaml.oracles import REJECTED, interpret, judge_safety, run_in_ocaml

_DOCUMENTS = rounds(20)

_PRELUDE = """open Format
let b = Buffer.create 1
let f = formatter_of_buffer b
let put format = fprintf f format
let note n = Buffer.add_string b (Printf.sprintf "{%d}" n)
let tell_settings () =
  List.iter note [pp_get_margin f (); pp_get_max_indent f (); pp_get_max_boxes f ()];
  List.iter (fun ask -> note (Bool.to_int (ask f ()))) [pp_over_max_boxes; pp_get_mark_tags; pp_get_print_tags]
"""
_SETTINGS = ["margin f #", "margin f 1#", "max_indent f #", "max_boxes f #", "tags f true", 'ellipsis_text f "~~"']
_SETTINGS += ["geometry f ~max_indent:# ~margin:1#", "mark_tags f true"]
_CALLS = """\
pp_open_box f #, pp_open_hbox f (), pp_open_vbox f #, pp_open_hvbox f #, pp_open_hovbox f (-#), pp_close_box f ()
pp_print_space f (), pp_print_cut f (), pp_print_break f # (-#), pp_force_newline f (), pp_print_if_newline f ()
pp_print_string f "", pp_print_as f # "as", pp_print_int f ##, pp_print_float f #., pp_print_char f 'c'
pp_print_bool f true, pp_print_text f " a  text\\nof words", pp_print_bytes f (Bytes.make # 'b')
pp_open_tbox f (); pp_set_tab f (), pp_set_tab f (), pp_print_tab f (), pp_print_tbreak f # #, pp_close_tbox f ()
pp_print_custom_break f ~fits:("<",#,"") ~breaks:(";",#,"|"), tell_settings (), note (Buffer.length b)
pp_print_list pp_print_int f [#; ##; ###], pp_print_list ~pp_sep:pp_print_space pp_print_string f ["one"; "two"]
pp_print_option pp_print_int f (Some #), pp_print_option ~none:pp_print_space pp_print_int f None
pp_print_result ~ok:pp_print_int ~error:pp_print_bool f (Error false), fprintf f "@<#>%t" (dprintf "%d@ " #)
pp_print_either ~left:pp_print_int ~right:pp_print_bool f (Either.Left #), put ("@<#>" ^^ "%s") "wide"
pp_update_geometry f (fun g -> { g with margin = g.margin + # }), pp_safe_set_geometry f ~max_indent:# ~margin:#
put "%s" (asprintf "@[<v #>a@ %a@]" pp_print_int #), pp_print_newline f (), pp_print_flush f ()"""
_OPENINGS = ["@[", "@[<#>", "@[<h>", "@[<v #>", "@[<hv #>", "@[<hov #>", "@[<b #>", "@{<tag>"]
_PARTS = [*["@ ", "@,", "@;", "@;<# #>", "@;<#>", "word ", "a", "some_long_name"] * 4, "@\\n", "@<#>ab", "%%", "@@"]
_PARTS += ["@%%", "@x", "%@", "@<", "@;<", "@]", "@}"]


def _literal(random: Random, depth: int) -> str:
    if not depth or random.random() < 0.5:
        return random.choice(_PARTS)
    opening, inside = random.choice(_OPENINGS), [_literal(random, depth - 1) for _ in range(random.randint(1, 6))]
    return "".join([opening, *inside, "@}" if "{" in opening else "@]"])


def _document(random: Random) -> str:
    calls = [call for line in _CALLS.splitlines() for call in line.split(", ")]
    steps = [f"pp_set_{each}" for each in random.sample(_SETTINGS, random.randrange(3))]
    steps.insert(0, f"pp_set_margin f {random.choice([10, 16, 24, 40])}")
    for _ in range(random.randint(3, 9)):
        literal = "".join(_literal(random, 3) for _ in range(2))
        head = random.choice(["put", "fprintf f"])
        steps += [f'{head} "{literal}"'] if random.random() < 0.3 else random.choices(calls, k=2)
    text = "".join(str(random.randrange(10)) if char == "#" else char for char in "; ".join(steps))
    return f'{_PRELUDE}let () = {text}; put "@?"; failwith (Buffer.contents b)'


def _agree(texts: list[str], ocaml: OCaml) -> None:
    for text, expected in zip(texts, run_in_ocaml(texts, ocaml), strict=True):
        assert expected.outcome != REJECTED, text
        assert interpret(text, ocaml) == expected, text.removeprefix(_PRELUDE)


@each_version
def test_random_documents_agree(ocaml: OCaml) -> None:
    _agree([_document(Random(seed)) for seed in range(_DOCUMENTS)], ocaml)


@each_version
def test_the_standard_formatters_agree(ocaml: OCaml) -> None:
    programs = [
        'fprintf str_formatter "@[<v>a@ %d" 1; say (Buffer.length stdbuf); failwith (flush_str_formatter ())',
        "set_margin 30; set_max_indent 9; say (get_margin ()); say (get_geometry ()).max_indent; set_margin 78",
        "say (pp_get_margin err_formatter ()); tell (check_geometry { margin = 3; max_indent = 3 })",
        "pp_set_geometry f ~max_indent:5 ~margin:max_int",
        "pp_print_seq ~pp_sep:(fun _ () -> say 0) (fun _ -> say) f (fun () -> Seq.Cons (see 1, Seq.return 2))",
    ]
    if ocaml.version >= 503:
        programs += [
            'put "%a%a%a@?" (pp_print_array pp_print_int) [|1; 2|] pp_print_nothing ()'
            ' (pp_print_substring ~pos:1 ~len:2) "abcd"; failwith (Buffer.contents b)',
            "pp_print_iter ~pp_sep:(fun _ () -> say 0) List.iter (fun _ -> say) f [1; 2; 3]",
        ]
    _agree([f"{_PRELUDE}let () = {each}" for each in programs], ocaml)


def test_a_run_gives_up_where_the_layout_depends_on_the_version() -> None:
    assert interpret('let _ = Format.asprintf "@[é@ a@]"') is None
    assert interpret('let _ = Format.asprintf "@[é%a@]" Format.pp_print_int 1')


def test_a_proof_knows_that_a_formatter_writes_to_its_buffer() -> None:
    assert judge_safety(f'{_PRELUDE}let () = put "a@?"; assert (Buffer.length b = 0)')[-1] == (False, False)
