"""`python -m hflz`."""

from hflz.cli import run

run()
