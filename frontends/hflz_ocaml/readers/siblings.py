"""The files beside a source file that its module names may mean."""

import os
import re

from hflz_chc.support.source import Source
from hflz_ocaml.library.names import names_in

_NAME = r"([A-Z][\w']*)"
_MODULE = rf"\b(?:(?:open!?|include|module|of)\s+{_NAME}|(?<!\.){_NAME}\s*\.)|[=(:]\s*{_NAME}\s*(?:\)|$|in\b|let\b)"
_DEFINED = rf"\bmodule\s+(?:rec\s+)?{_NAME}\s*(?:=\s*struct\b|:\s*sig\b|\()"
_TEXT = r"""'\\?.'|"(?:[^"\\]|\\[\s\S])*"|\(\*[\s\S]*?\*\)"""


def files_of(module: str, folder: str) -> list[str]:
    """Its interface and its implementation, as far as they exist."""
    for stem in module[0].lower() + module[1:], module:
        if found := list(filter(os.path.isfile, [os.path.join(folder, stem + kind) for kind in (".mli", ".ml")])):
            return found
    return []


def namesakes(source: Source) -> dict[str, str]:
    """For each word that looks like a module, and that another file is named after, that file."""
    if not os.path.isfile(source.name):
        return {}
    folder, own = os.path.dirname(source.name), os.path.basename(source.name).partition(".")[0].lower()
    code = re.sub(_TEXT, " ", source.text)
    names = dict.fromkeys(["".join(found) for found in re.findall(_MODULE, code, re.MULTILINE)])
    found = {name: files[-1] for name in names if name.lower() != own and (files := files_of(name, folder))}
    return {name: file for name, file in found.items() if name not in re.findall(_DEFINED, code)}


def is_standard(module: str) -> bool:
    """Whether a script can use it without any file of its own."""
    return module in ("Unix", "Str") or any(
        each.kind == "module" and each.spelling == module for each in names_in("Stdlib")
    )
