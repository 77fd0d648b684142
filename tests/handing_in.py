"""Archives and notebooks, as students and their courses make them."""

import io
import json
import zipfile

from hn_agents.loading.importing import load_source
from hn_tournaments.entrants.hand_ins import Author, read_hand_in


def bot(limit, top="", name="MyBot"):
    """The text of a bot that always bids `limit`."""
    body = f"class {name}(Bot):\n    def bid(self, view):\n        return {limit}\n"
    return f"from hn_env import Bot\n{top}\n{body}"


def zipped(files):
    """The bytes of a zip. A name may be a `ZipInfo`."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return stream.getvalue()


def notebook(*cells, outputs=()):
    code = {"cell_type": "code", "metadata": {"id": "x"}, "outputs": outputs, "execution_count": 1}
    cells = [{**code, "source": cell.splitlines(keepends=True)} for cell in cells]
    cells.insert(0, {"cell_type": "markdown", "metadata": {}, "source": "class Prose(Bot):"})
    return json.dumps({"nbformat": 4, "nbformat_minor": 0, "metadata": {}, "cells": cells})


def write(folder, files):
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return folder


def hand_in(folder, files):
    given = sorted(write(folder / "given", files).iterdir())
    return read_hand_in(given, folder / "scratch", Author("1", "North"))


def limit_of(handed):
    assert handed.refusal is None
    (found,) = load_source(handed.source)
    return found().bid(None)
