"""The arguments, environment, input and files that a run needs: as lines of its report, and as OCaml that sets them up.

A replay works in a new temporary folder, which it removes at its end. Absolute names lead into that folder too.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from hflz_ocaml.running.printing import Printer
from hflz_ocaml.running.texts import quoted
from hflz_ocaml.running.values import STRING, Value, text_of

if TYPE_CHECKING:
    from hflz_ocaml.running.outside import Outside

_ROOM = 100

_ARGUMENTS = """\
external hflz_set_arguments : string array -> unit = "caml_sys_modify_argv"
let () = hflz_set_arguments [|{}|]
"""

_FOLDER = """\
module Hflz_files = struct
  external close_descriptor : int -> unit = "caml_sys_close"
  let root =
    let name = Filename.temp_file "hflz" "" in Sys.remove name; Sys.mkdir name 0o700; Sys.chdir name; Sys.getcwd ()
  let rec remove path =
    if not (Sys.is_directory path) then Sys.remove path
    else (Array.iter (fun name -> remove (path ^ "/" ^ name)) (Sys.readdir path); Sys.rmdir path)
  let rec make_folder path =
    if not (Sys.file_exists path) then (make_folder (Filename.dirname path); Sys.mkdir path 0o700)
  let () =
    at_exit (fun () -> remove root);
    List.iter make_folder ["here"; "temporary"];
    Filename.set_temp_dir_name (root ^ "/temporary");
    Sys.chdir "here"
  let inside name =
    if Filename.is_relative name || String.starts_with ~prefix:root name then name else root ^ "/top" ^ name
  let at name f =
    let path = inside name in
    try f path with Sys_error text when String.starts_with ~prefix:path text ->
      raise (Sys_error (name ^ String.sub text (String.length path) (String.length text - String.length path)))
  let missing name = make_folder (Filename.dirname (inside name))
  let folder name = make_folder (inside name)
  let file name text = missing name; let oc = open_out_bin (inside name) in output_string oc text; close_out oc
  (* A file that is opened gets the lowest free descriptor. *)
  let standard_input text =
    file (root ^ "/input") text; (try close_descriptor 0 with Sys_error _ -> ()); ignore (open_in_bin (root ^ "/input"))
end
"""

_ENVIRONMENT = """\
      let getenv_opt name = List.assoc_opt name [{}]
      let getenv name = match getenv_opt name with Some value -> value | None -> raise Not_found
"""

_REDIRECTED_IN_SYS = """\
      let file_exists name = file_exists (Hflz_files.inside name)
      let remove name = Hflz_files.at name remove
      let rename old name = rename (Hflz_files.inside old) (Hflz_files.inside name)
"""

_STATES = """\
    module State = struct
      let free_int, free_full_int, free_bits, free_bool, free_float = int, full_int, bits, bool, float
      include State
      let unseeded = ref []
      let make_self_init () = let state = make_self_init () in unseeded := state :: !unseeded; state
      let either own free state x =
        if not (List.memq state !unseeded) then own state x
        else let before = !seeded in seeded := false;
          Fun.protect ~finally:(fun () -> seeded := before) (fun () -> free x)
      let int_in_range state ~min ~max =
        if min > max then invalid_arg "Random.int_in_range"
        else min + either (fun state () -> int state (max - min + 1)) free_bits state ()
      let int, full_int, float = either int free_int, either full_int free_full_int, either float free_float
      let bits state = either (fun state () -> bits state) free_bits state ()
      let bool state = either (fun state () -> bool state) free_bool state ()
    end
"""


class Setting(NamedTuple):
    """The phrases that come first in a replay, and the definitions that it adds to `Stdlib` and to `Random`."""

    preparation: str = ""
    replacements: str = ""
    states: str = ""


def setting(outside: "Outside | None", oldest_version: int) -> Setting:
    if outside is None:
        return Setting()
    return Setting(_preparation(outside), _replacements(outside, oldest_version), _STATES if outside.generators else "")


def _shown(codes: Sequence[Value]) -> str:
    return Printer(_ROOM).show((STRING, *codes))


def _literal(text: bytes) -> str:
    return quoted(text, '"')


def lines(outside: "Outside", has_other_reads: bool) -> Iterator[str]:
    """`has_other_reads` says that the run calls `read_int`, whose results are listed among the draws."""
    if outside.command_line:
        yield f"arguments: {' '.join([_shown(each[1:]) for each in outside.command_line[1:]]) or 'none'}"
    for name, value in outside.environment.items():
        yield f"environment: {_literal(name)} is {'not set' if value is None else _shown(value[1:])}"
    if (given := outside.files.standard_input).text is not None:
        yield f"standard input{', without the lines of read_int' if has_other_reads else ''}: {_shown(given.found)}"
    for name, file in outside.files.found.items():
        state = "does not exist" if file is None else "is a folder" if file.is_folder else f"holds {_shown(file.found)}"
        yield f"file: {_literal(name)} {state}"


def _preparation(outside: "Outside") -> str:
    files, parts = outside.files, []
    if outside.command_line:
        parts.append(_ARGUMENTS.format("; ".join([_literal(text_of(each)) for each in outside.command_line])))
    if files.is_used or files.standard_input.text is not None:
        steps = [f"standard_input {_literal(bytes(files.standard_input.found))}"]
        for name, file in files.found.items():
            kind = "missing" if file is None else "folder" if file.is_folder else "file"
            steps.append(
                f"{kind} {_literal(name)}" + (f" {_literal(bytes(file.found))}" if file and kind == "file" else "")
            )
        parts += [_FOLDER, *[f"let () = Hflz_files.{step}\n" for step in steps]]
    return "".join(parts)


def _replacements(outside: "Outside", oldest_version: int) -> str:
    variables = [
        f"{_literal(name)}, {_literal(text_of(value))}" for name, value in outside.environment.items() if value
    ]
    in_sys = _ENVIRONMENT.format("; ".join(variables)) if outside.environment else ""
    if not any(name.startswith(b"/") for name in outside.files.found):
        return _extended("Sys", in_sys)
    parts = [_extended("Sys", in_sys + _REDIRECTED_IN_SYS), _opening("open_in open_in_bin open_out open_out_bin")]
    parts.append(_opening("open_in_gen open_out_gen", "flags mode "))
    hashes = [_extended(each, _opening("file")) for each in ("MD5", "BLAKE128", "BLAKE256", "BLAKE512")]
    parts.append(_extended("Digest", _opening("file") + ("".join(hashes) if oldest_version >= 502 else "")))
    parts.append(_extended("Scanf", _extended("Scanning", _opening("open_in open_in_bin from_file from_file_bin"))))
    channel = _opening("open_bin open_text") + _opening("open_gen", "flags mode ")
    channel += _opening("with_open_bin with_open_text", after=" f") + _opening("with_open_gen", "flags mode ", " f")
    parts += [_extended(module, channel) for module in ("In_channel", "Out_channel") if oldest_version >= 414]
    return "".join(parts)


def _extended(module: str, definitions: str) -> str:
    return f"    module {module} = struct\n      include {module}\n{definitions}    end\n" if definitions else ""


def _opening(functions: str, before: str = "", after: str = "") -> str:
    """The functions take the name of a file between these other parameters."""
    return "".join(
        f"      let {each} {before}name{after} = Hflz_files.at name (fun name -> {each} {before}name{after})\n"
        for each in functions.split()
    )
