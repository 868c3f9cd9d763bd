import os
import subprocess
import sys
from pathlib import Path

import bitkin
import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command():
    """Runs the command that comes with the package."""

    def run(*arguments):
        words = [sys.executable, "-m", "bitkin", *map(str, arguments), "--quiet"]
        return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout

    return run


@pytest.fixture
def script():
    """Runs code in an interpreter of its own, which must end cleanly, and returns what it printed."""

    def run(code):
        environment = {**os.environ, "PYTHONPATH": str(Path(bitkin.__file__).parents[1])}
        words = [sys.executable, "-W", "ignore::UserWarning", "-c", code]
        done = subprocess.run(words, capture_output=True, text=True, env=environment, timeout=120)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run
