import pytest


@pytest.fixture(autouse=True)
def own_datasets(tmp_path, monkeypatch):
    """Minari would write into the user's home folder."""
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
