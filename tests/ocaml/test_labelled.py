"""The labels of `StdLabels` against those of the real library."""

import re

from hflz_ocaml.library.names import names_in
from hflz_ocaml.readers.embedded.labelled import LABELS
from ocaml.compilers import OCaml, each_version
from ocaml.oracles import interpret


@each_version
def test_each_function_has_the_labels_of_the_real_one(ocaml: OCaml):
    ours = {
        f"{module}Labels.{name}" if names_in(f"{module}Labels") else f"MoreLabels.{module}.{name}": re.sub(
            r"/\S+", "", labels
        ).split()
        for module, table in LABELS.items()
        for labels, names in table.items()
        for name in names.split()
        if any(each.spelling == name and ocaml.version in each.versions for each in names_in(module))
    }
    assert len(ours) > 100
    types = ocaml.toplevel("".join(f"{name};;\n" for name in ours)).split("- :")[1:]
    for (name, labels), type in zip(ours.items(), types, strict=True):
        while "(" in type:
            type = re.sub(r"\([^()]*\)", "t", type)
        assert [param.split(":")[0].strip() if ":" in param else "_" for param in type.split("->")[:-1]] == labels, name


def test_labelled_arguments_come_in_any_order():
    text = "open StdLabels\nlet () = assert (List.fold_left [ 1; 2 ] ~init:9 ~f:( - ) = Array.length (Array.make 6 0))"
    assert interpret(text).outcome == interpret("").outcome
