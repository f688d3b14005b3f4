import gzip
import lzma
import subprocess
import sys

import pytest

import hflz
from hflz.support import inputs

PACKERS = {".gz": gzip.compress, ".xz": lzma.compress}


@pytest.mark.parametrize(
    ("name", "suffix", "verdict"),
    [
        ("mult.smt2", ".gz", "sat"),
        ("mult.smt2", ".xz", "sat"),
        ("mult.hes", ".xz", "valid"),
        ("mult.ml", ".gz", "safe"),
    ],
)
def test_a_compressed_file_is_the_same_problem(name, suffix, verdict, examples, file):
    packed = file(PACKERS[suffix]((examples / name).read_bytes()), name + suffix)
    result = (hflz.verify if name.endswith(".ml") else hflz.solve)(packed)
    assert result.verdict == verdict
    assert hflz.check(examples / name, result.certificate).verdict == "accepted"


def test_the_format_follows_from_the_inner_extension(file):
    with pytest.raises(hflz.InputError, match="expected the header"):
        hflz.solve(file(gzip.compress(b"1 2 0\n"), "a.CNF.gz"))


def test_standard_input(examples):
    packed = lzma.compress((examples / "mult.smt2").read_bytes())
    assert subprocess.run([sys.executable, "-m", "hflz", "solve"], input=packed, capture_output=True).stdout == b"sat\n"


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_damaged_file_is_bad_input(suffix, examples, file):
    packed = PACKERS[suffix]((examples / "mult.smt2").read_bytes())
    for damaged in packed[:-9], packed[:40] + bytes(8) + packed[48:]:
        with pytest.raises(hflz.InputError, match="cannot unpack"):
            inputs.read(file(damaged))


def test_the_limit_on_size_holds_for_the_text(file):
    with pytest.raises(hflz.InputError, match="larger than 256 MB"):
        inputs.read(file(gzip.compress(b" " * (1 << 20)) * 5000))
