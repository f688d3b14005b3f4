"""Comments, strings and characters end where the real lexers end them, and have the same values."""

from random import Random

import pytest

from hflz_chc.support.source import InputError, Source
from hflz_ocaml.ir.core import ProgramError
from hflz_ocaml.program import Program
from hflz_ocaml.readers.embedded.lexing import masked
from hflz_ocaml.readers.embedded.literals import DROPS_RETURNS, Literals, line_ends
from hflz_ocaml.readers.embedded.parsing import parse_program, parts
from ocaml.compilers import OCaml, each_version
from ocaml.support import load

_PIECES = [
    *["(*", "*)", "(**", "(*)", '"', '"', "'", "'", "''", "\\", "\\", "{", "|", "}", "%", ".", "*", "(", ")", "#"],
    *["{|", "|}", "{a|", "|a}", "{%a|", "{%ab|", "{%a b|", "{%%a.B  b|", "|b}", "{a'|", "{A|", "|A}", "{%a'|", "{%1|"],
    *["{é|", "|é}", "é", "'\"'", "'\\\"'", "'\\''", "'\\o042'", "'\\x22'", "'\\034'", "'\n'", "'\r\n'", "\\\n  "],
    *[
        "\\\r\n",
        "\\u{e9}",
        "\\x4",
        "\\o1",
        "\\065",
        "\\n",
        "\\.",
        "a",
        "b",
        "A",
        "_",
        "1",
        " ",
        " ",
        "\n",
        "\r\n",
        "\r",
    ],
    *['\n# 1 "', "\0"],
]
_FRAMES = ["(*{}*) 0", "(* {} *) 0 (* {} *)", '"{}"', "{{|{}|}}", "{{a|{}|a}}", "'{}'", '"{}" (*{}*)', "{}"]

_JUDGE = """
#directory "+compiler-libs";;
#load "ocamlcommon.cma";;
let () = ignore (Warnings.parse_options false "-a"); Warnings.parse_alert_option "-all"
let hex s = String.concat "" (List.init (String.length s) (fun i -> Printf.sprintf "%02x" (Char.code s.[i])))
let rec tokens buffer = match Lexer.token buffer with
  | Parser.EOF -> []
  | Parser.STRING (s, _, _) -> ("s" ^ hex s) :: tokens buffer
  | Parser.CHAR c -> Printf.sprintf "c%02x" (Char.code c) :: tokens buffer
  | Parser.INT ("0", None) -> "0" :: tokens buffer
  | _ -> "other" :: tokens buffer
let judge text =
  Lexer.init ();
  print_endline (try String.concat " " (tokens (Lexing.from_string text)) with Lexer.Error _ -> "error");;
"""


def _texts(count: int, seed: int) -> list[bytes]:
    random = Random(seed)

    def filling() -> str:
        return "".join(random.choices(_PIECES, k=random.randint(0, 6)))

    return [random.choice(_FRAMES).format(filling(), filling()).encode() for _ in range(count)]


def _tokens(text: bytes, version: int) -> str:
    """Of a text that has only literals. They become arguments, so that the parser accepts them."""
    source = Source.decode("p.ml", b"f\n" + text)
    literals = Literals(line_ends(source))
    literals.keeps_returns = version < DROPS_RETURNS
    (item,) = parts(parse_program(source.encode()))
    found = []
    for node in parts(parts(item)[0])[1:]:
        constant = literals.constant(node)
        assert constant, text
        value = constant.value
        if isinstance(value, bytes):
            found.append(f"s{value.hex()}")
        else:
            found.append(f"c{value:02x}" if node.type == "character" else str(value))
    return " ".join(found)


def compare_lexers(ocaml: OCaml, texts: list[bytes]) -> int:
    """Returns how many of the texts are made of literals and comments."""
    quoted = ['"' + "".join(f"\\{byte:03}" for byte in text) + '"' for text in texts]
    answers = ocaml.run(_JUDGE + "".join(f"judge {each};;\n" for each in quoted)).output.splitlines()
    valid = [(text, real) for text, real in zip(texts, answers, strict=True) if "other" not in real and real != "error"]
    for text, real in valid:
        try:
            assert _tokens(text, ocaml.version) == real, text
        except ProgramError as error:
            assert error.message.startswith("OCaml 5."), text
    return len(valid)


@each_version
def test_random_texts_are_lexed_as_by_ocaml(ocaml: OCaml) -> None:
    assert compare_lexers(ocaml, _texts(3000, seed=0)) > 1000


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("let x = 1\n(* a (* b *)\nlet () = assert false", (2, 1), "comment never ends"),
        ('(* 5" *)\nlet () = assert false', (1, 5), "string inside a comment"),
        ("(* {id| *)\nlet () = assert false", (1, 4), "string inside a comment"),
        ('let s = "a\nlet () = assert false', (1, 9), "string never ends"),
        ("let s = {a|b|}", (1, 9), "string never ends"),
        ("(* {é| *) let () = assert false (* |é} *)", (1, 4), "OCaml 5.3 reads a quoted string"),
        ("(* é'\"' *) let () = assert false (* \" \" '\"' *)", (1, 1), "OCaml 5.4 ends this comment"),
        ("let c = '\\q'", (1, 9), "unknown escape"),
        ("let c = 'é'", (1, 9), "one byte"),
        ("let s = “a”", (1, 9), "U+201C"),
        ('#use "other.ml";;', (1, 1), "`#use`"),
        ('let x = 1;;\n#require "str";;', (2, 1), "`#require`"),
        ("#labels false;;", (1, 1), "`#labels`"),
        ("#quit;;\nlet () = assert false", (1, 1), "`#quit`"),
        ("let f g = match g () with x -> x | effect (E x), k -> 0", (1, 36), "effect handler"),
        ("let x = {%sql|select|}", (1, 11), "extension"),
    ],
)
def test_error(text: str, place: tuple[int, int], message: str) -> None:
    with pytest.raises(InputError) as caught:
        load(text)
    assert (caught.value.line, caught.value.column) == place
    assert message in caught.value.message


@pytest.mark.parametrize(
    "text",
    [
        '#!/usr/bin/env ocaml\n#warnings "-a";;\n#print_depth 5;;\nlet f x = x;;\n#trace f;;\n#labels true;;',
        '# 7 "a (* b.ml" "\nlet x = 1',
        "let local_ stack_ = stack_ and effect = 1 and kind_ = 2\nlet exclave_ = local_ effect + kind_",
        "type r = { effect : int; global_ : int }\nlet borrow_ r = { r with effect = r.global_ }",
        "let ( $ ) f x = f x\nlet y = succ $1",
        "let f = function - (* minus *) 1 -> 0 | n -> n",
        "(* {x∈ℕ|x > 0}, {é|a|é} *) let x = 1",
    ],
)
def test_accepted(text: str) -> None:
    assert load(text).views()


def test_an_accent_may_be_a_character_of_its_own() -> None:
    assert Program(Source("p.ml", "let \u00e9t\u00e9 = 1\nlet x = e\u0301te\u0301"))


def test_masking_keeps_offsets() -> None:
    assert masked(b"""let local_ = {|"|} (* '"' *)""") == b'let xxxxxx = "xxx"          '


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"])
def test_a_wide_encoding_is_named(encoding: str) -> None:
    with pytest.raises(InputError, match=f"encoded as {encoding[:6].upper()}"):
        Source.decode("p.ml", "let x = 1".encode(encoding))
