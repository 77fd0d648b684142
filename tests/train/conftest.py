import pytest

from hn_train.runs import folder


@pytest.fixture
def no_picture(monkeypatch):
    """Drawing takes longer than small runs do. The command's test looks at the picture."""
    monkeypatch.setattr(folder, "draw_curve", lambda *_: b"")
