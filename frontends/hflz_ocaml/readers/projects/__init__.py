"""Programs of several files: dune projects, neighbouring sources and installed libraries. See `finding.py`."""
