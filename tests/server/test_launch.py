"""Starting a server, and the worker that it keeps."""

import socket
import threading
from contextlib import nullcontext

import psutil
import pytest
import uvicorn
from filelock import FileLock

from classroom import all_ended, wait_until
from hn_env import InputError
from hn_server import launch, serve, worker
from hn_tournaments.league import serving
from hn_tournaments.settings import Execution
from leagues import send

SETTINGS = 'matches = 6\nbaselines = ["pass"]\n'


@pytest.fixture
def league(tmp_path):
    (tmp_path / "tournament.toml").write_text(SETTINGS)
    return serving.League.open(tmp_path)


def test_it_says_why_it_will_not_start(league, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match=r"(?s)bubblewrap.*--trusted"):
        serve(league.folder, port=0)
    assert league.settings_file.read_text() == SETTINGS
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="--port"):
        serve(league.folder, port=taken.getsockname()[1], trusted=True)
    with FileLock(league.folder / ".serving"), pytest.raises(InputError, match="Another server"):
        serve(league.folder, port=0, trusted=True)
    monkeypatch.setattr("hn_env.support.extras.find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install fastapi uvicorn python-multipart"):
        serve(league.folder)


def test_trust_waives_the_sandbox_and_it_listens_on_loopback(league, monkeypatch):
    seen = []

    def working(folder, execution):
        seen.append(execution)
        return nullcontext(threading.Event())

    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(launch, "working", working)
    monkeypatch.setattr(uvicorn.Server, "run", lambda _, on: seen.append(on[0].getsockname()[0]))
    serve(league.folder, port=0, trusted=True, scheduler="tcp://127.0.0.1:8786")
    assert seen == [Execution(scheduler="tcp://127.0.0.1:8786"), "127.0.0.1"]
    assert not league.settings().sandbox


@pytest.mark.slow
def test_a_worker_that_dies_or_is_held_up_goes_on_later(league, monkeypatch):
    def workers():
        children = psutil.Process().children()
        return [each for each in children if each not in before and not all_ended([each])]

    monkeypatch.setattr(worker, "_RETRY_SECONDS", 0)
    upload = send(league, "North", "return 1")
    league.settings_file.write_text("matches = ")
    before = psutil.Process().children()
    with worker.working(league.folder, Execution(workers=1)) as stalled:
        wait_until(stalled.is_set)
        assert serving.find_upload(league, upload.id).status == "queued"
        (first,) = workers()
        league.settings_file.write_text(SETTINGS)
        first.kill()
        wait_until(lambda: not stalled.is_set(), seconds=240)
        assert serving.find_upload(league, upload.id).status == "ranked"
    assert not workers()
