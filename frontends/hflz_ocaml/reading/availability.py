"""The values of the library's model that only some versions of OCaml have."""

from hflz_ocaml.platforms import VERSIONS

_ADDED = {
    501: """List.is_empty List.find_index List.find_mapi Stack.drop
        Array.map_inplace Array.mapi_inplace Array.find_index Array.find_mapi""",
    502: "Array.init_matrix Fun.compose Random.int_in_range",
    503: "List.take List.drop List.take_while List.drop_while Queue.drop",
    504: "List.singleton Array.equal",
}
_REMOVED = {500: "Array.create Array.create_matrix"}


def versions_with(path: str) -> set[int]:
    first = next((version for version, paths in _ADDED.items() if path in paths.split()), VERSIONS[0])
    gone = next((version for version, paths in _REMOVED.items() if path in paths.split()), VERSIONS[-1] + 1)
    return {version for version in VERSIONS if first <= version < gone}
