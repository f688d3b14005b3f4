import pytest


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "a project").mkdir()
    monkeypatch.chdir(tmp_path / "a project")
    monkeypatch.delenv("OCAMLRUNPARAM", raising=False)
