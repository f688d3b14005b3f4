"""The replay of a project: a script that builds its sources again in a temporary folder, and runs the result.

Each unit is compiled with the prelude open, so the draws are fixed in all of them.
"""

import os
import re
from collections.abc import Collection, Iterable, Sequence

from hflz_ocaml.ir.builds import Recipe, SourceFile
from hflz_ocaml.ir.platforms import VERSIONS, Platform
from hflz_ocaml.running.printing import printable

_LINE = 100

_BUILD = """\
let native = List.mem (Scanf.sscanf Sys.ocaml_version "%d.%d" (fun a b -> (100 * a) + b)) {native}
let folders = {folders}
let archives = {archives}
let linked = {linked}

let () =
  let home = Sys.getcwd () and work = Filename.temp_file "hflz" "" in
  Sys.remove work;
  Sys.mkdir work 0o700;
  let work = if Filename.is_relative work then Filename.concat home work else work in
  at_exit (fun () -> ignore (Sys.command (Filename.quote_command "rm" [ "-rf"; work ])));
  Sys.chdir work;
  let write (name, _, content) =
    let channel = open_out_bin name in
    output_string channel content;
    close_out channel
  and compile words =
    let included = List.concat_map (fun folder -> [ "-I"; folder ]) folders in
    let words = [ "-g"; "-w"; "-a"; "-alert"; "-all" ] @ included @ words in
    if Sys.command (Filename.quote_command (if native then "ocamlopt" else "ocamlc") words) <> 0 then (
      prerr_endline "the replay could not be built";
      exit 3)
  in
  List.iter write (stubs @ files);
  List.iter (fun (name, flags, _) -> compile (flags @ [ "-c"; name ])) files;
  let in_c = List.filter (fun name -> Filename.check_suffix name ".c") (List.map (fun (name, _, _) -> name) stubs) in
  compile
    ((if native || in_c = [] then [] else [ "-custom" ])
    @ List.map (fun name -> name ^ if native then ".cmxa" else ".cma") archives
    @ List.map (fun name -> Filename.remove_extension name ^ if native then ".cmx" else ".cmo") linked
    @ in_c @ [ "-o"; "replay.exe" ]);
  Sys.chdir home;
  exit (Sys.command (Filename.quote (Filename.concat work "replay.exe")))
"""


def project_script(recipe: Recipe, prelude: str, call: str | None, platforms: Collection[Platform]) -> str:
    """It compiles to native code under the versions for which only that is among the `platforms`."""
    # The prelude must not hide a unit that has the name of a library module.
    units = dict.fromkeys([_module(each.name) for each in recipe.files])
    aliases = "".join([f"module {name} = {name}\n" for name in units if f"module {name} " in prelude])
    opening = ["-open", "Hflz_prelude", "-open", "Hflz_units"]
    own = [
        SourceFile("hflz_units.ml", os.fsencode(aliases), ["-no-alias-deps", "-nopervasives"]),
        SourceFile("hflz_prelude.ml", os.fsencode(prelude)),
    ]
    lines = [f"module _ = struct include {name} end" for name in recipe.started]
    lines += [*[f"open {name}" for name in recipe.opened], f"let _ = {call or '()'}\n"]
    calling = SourceFile("hflz_call.ml", os.fsencode("\n".join(lines)))
    files = [*own, *[each._replace(flags=[*opening, *each.flags]) for each in (*recipe.files, calling)]]
    native = [each for each in VERSIONS if Platform(each, True) in platforms and Platform(each) not in platforms]
    warnings = [f"warning: {printable(name)} cannot be compiled again, so this may differ" for name in recipe.untouched]
    parts = [
        "(* `ocaml` builds these files in a temporary folder, and runs them. *)\n",
        (f"let () = List.iter prerr_endline {_strings(warnings)}\n" if warnings else ""),
        f"let files = {_files(files)}\nlet stubs = {_files(recipe.stubs)}\n",
        _BUILD.format(
            native=f"[ {'; '.join(map(str, native))} ]",
            folders=_strings(recipe.folders),
            archives=_strings(recipe.archives),
            linked=_strings([*[each.name for each in own], *recipe.linked, calling.name]),
        ),
    ]
    return "".join(parts)


def _module(file: str) -> str:
    return file[0].upper() + file[1:].partition(".")[0]


def _files(files: Sequence[SourceFile]) -> str:
    entries = [f"  ({_string(each.name)}, {_strings(each.flags)},\n   {_string(each.content)});\n" for each in files]
    return f"[\n{''.join(entries)}]"


def _strings(texts: Iterable[str]) -> str:
    return f"[ {'; '.join(map(_string, texts))} ]"


def _string(text: str | bytes) -> str:
    """A literal in ASCII, with a line for each line of the text."""
    lines = re.findall(rb"[^\n]{0,%d}\n|[^\n]{1,%d}" % (_LINE, _LINE), os.fsencode(text))
    return '"' + "\\\n    ".join([re.sub(rb'^ |[^ -~]|["\\]', _escaped, line).decode() for line in lines]) + '"'


def _escaped(found: re.Match[bytes]) -> bytes:
    character = found[0]
    return b"\\n" if character == b"\n" else b"\\" + character if character in b' "\\' else b"\\%03d" % character[0]
