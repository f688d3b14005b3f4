"""hflz binds Z3's C API itself. The bindings of the z3 package are the oracle."""

import ast
import ctypes
import inspect
import re
from pathlib import Path

import pytest
from z3 import z3consts, z3core

from hflz_chc.smt import library
from hflz_chc.smt.context import context


def test_each_function_is_bound_as_the_package_binds_it():
    for result, names in library.RESULTS.items():
        for name in names.split():
            wrapper = getattr(z3core, f"Z3_{name}")
            theirs, source = wrapper.__defaults__[0].f, inspect.getsource(wrapper)
            if result is None:
                assert "r = _elems.f" not in source, name
            else:
                assert issubclass(theirs.restype, ctypes.c_void_p if result is library.Pointer else result), name
            assert ("_str_to_bytes" in source) == (name in library.TAKE_TEXT.split()), name
            assert "_elems.Check" not in source or not name.endswith(library.CANNOT_FAIL), name
            assert "_elems.Check" in source or name.endswith(library.CANNOT_FAIL), name
            # Without declared arguments, ctypes passes every number as a C int.
            assert not {ctypes.c_double, ctypes.c_longlong, ctypes.c_ulonglong} & set(theirs.argtypes), name


def test_every_name_in_use_is_bound():
    for path in Path(library.__file__).parent.rglob("*.py"):
        for module, name in re.findall(r"\b(z3|kinds)\.(Z3_\w+)", path.read_text("utf-8")):
            found = getattr(getattr(library, module), name)
            assert callable(found) if module == "z3" else found == getattr(z3consts, name)


def test_each_call_has_as_many_arguments_as_its_function():
    """ctypes does not count them. What is unpacked in a call is a pair, mostly a length and an array."""
    trees = [ast.parse(path.read_text("utf-8")) for path in Path(library.__file__).parent.rglob("*.py")]
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    calls = [call for call in calls if re.fullmatch(r"z3\.Z3_\w+", ast.unparse(call.func))]
    assert len(calls) > 100
    for call in calls:
        count = sum(2 if isinstance(arg, ast.Starred) else 1 for arg in call.args)
        assert count == len(getattr(z3core, call.func.attr).__defaults__[0].f.argtypes), ast.unparse(call)


def test_an_error_of_z3_is_raised_and_then_forgotten():
    z3, handle = library.z3, context().handle
    with pytest.raises(library.Z3Exception, match=r"^unknown tactic"):
        z3.Z3_mk_tactic(handle, "no such")
    assert z3.Z3_get_numeral_string(handle, z3.Z3_mk_numeral(handle, "9" * 30, z3.Z3_mk_int_sort(handle))) == "9" * 30
