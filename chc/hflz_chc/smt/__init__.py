"""The only importer of z3. It uses the raw API, which is several times faster than z3py's objects."""

import builtins
import os
import sys
from importlib.util import find_spec

# The bindings would look for their library in the working directory first, and run what they find there.
if "z3" not in sys.modules and (_found := find_spec("z3")) and _found.origin:
    _package = os.path.dirname(_found.origin)
    vars(builtins).setdefault("Z3_LIB_DIRS", [_package, os.path.join(_package, "lib"), os.path.join(sys.prefix, "lib")])
