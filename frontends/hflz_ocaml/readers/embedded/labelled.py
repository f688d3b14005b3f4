"""`ListLabels`, `ArrayLabels` and their kin: the same functions, with labels on some parameters."""

from collections.abc import Mapping, Sequence
from functools import partial

from hflz_ocaml.ir.core import Apply, Binder, Expression, Function, LibraryFunction, Named, Use, temporary
from hflz_ocaml.readers.embedded.scopes import Modelled, Module

LABELS = {
    "List": {
        "f _": """iter iteri map mapi rev_map filter_map concat_map for_all exists find find_opt find_map find_index
            find_mapi filter find_all filteri partition partition_map take_while drop_while""",
        "f _ _": "iter2 map2 rev_map2 for_all2 exists2",
        "f init _": "fold_left fold_left_map",
        "f _ init": "fold_right",
        "f init _ _": "fold_left2",
        "f _ _ init": "fold_right2",
        "cmp _": "sort stable_sort fast_sort sort_uniq",
        "cmp _ _": "compare merge",
        "eq _ _": "equal",
        "len f": "init",
        "_ len": "compare_length_with",
        "_ set": "mem memq",
        "_ map": "mem_assoc mem_assq",
    },
    "Array": {
        "f _": "iter iteri map mapi for_all exists find_opt find_map find_index find_mapi map_inplace mapi_inplace",
        "f _ _": "iter2 map2 for_all2 exists2",
        "f init _": "fold_left fold_left_map",
        "f _ init": "fold_right",
        "cmp _": "sort stable_sort fast_sort",
        "eq _ _": "equal",
        "_ f": "init",
        "dimx dimy _": "make_matrix create_matrix",
        "dimx dimy f": "init_matrix",
        "_ pos len": "sub",
        "_ pos len _": "fill",
        "src src_pos dst dst_pos len": "blit",
        "_ set": "mem memq",
    },
    "String": {
        "f _": "map mapi for_all exists iter iteri",
        "f init _": "fold_left",
        "f _ init": "fold_right",
        "_ f": "init",
        "sep _": "concat split_on_char",
        "_ pos len": "sub sub_string",
        "_ pos len _": "fill unsafe_fill",
        "_ left right": "extend",
        "src src_pos dst dst_pos len": "blit blit_string unsafe_blit unsafe_blit_string",
    },
    "Hashtbl": {
        "_ key data": "add replace",
        "f/key/data _": "iter filter_map_inplace",
        "f/key/data/_ _ init": "fold",
    },
    "Map": {
        "key data _": "add add_to_list",
        "key f _": "update",
        "f _ _": "merge union",
        "cmp _ _": "equal compare",
        "f/key/data _": "iter",
        "f/key/data/_ _ init": "fold",
        "f _": "find_first find_first_opt find_last find_last_opt map mapi filter filter_map partition for_all exists",
    },
    "Set": {
        "f _": "find_first find_first_opt find_last find_last_opt iter map filter filter_map partition for_all exists",
        "f _ init": "fold",
    },
}
"""For each module, the labels of the parameters in order, and the functions that have them.

Those of a callback's own parameters follow its label, after slashes.
"""

LABELS["Bytes"] = LABELS["String"]
LABELS["Float.Array"] = {**LABELS["Array"], "_ set": "mem mem_ieee"}
LABELS["Float.Array"]["f _"] += " map_to_array map_from_array"


def with_labels(module: Module, table: Mapping[str, str]) -> Module:
    labels = {("value", name): given.split() for given, names in table.items() for name in names.split()}
    entries = [
        (key, Modelled(partial(_wrapped, meaning, labels[key])) if key in labels else meaning)
        for key, meaning in module.entries
    ]
    return Module(entries)


def _wrapped(function: Modelled, labels: Sequence[str], at: int) -> Expression:
    params = [temporary(at) for _ in labels]
    call = Apply(at, function.copy(at), [_unlabelled(each, label) for each, label in zip(params, labels, strict=True)])
    return LibraryFunction(
        at, [Named(each) for each in params], call, _written([each.split("/")[0] for each in labels])
    )


def _unlabelled(param: Binder, label: str) -> Expression:
    at, inner = param.at, label.split("/")[1:]
    params = [temporary(at) for _ in inner]
    call = Apply(at, Use(at, param), [Use(at, each) for each in params], _written(inner))
    return Function(at, [Named(each) for each in params], call) if inner else Use(at, param)


def _written(labels: Sequence[str]) -> list[str]:
    return [(f"~{each}" if each != "_" else "") for each in labels]
