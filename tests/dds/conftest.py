import subprocess

import pytest
from boards import BUILD, Board


@pytest.fixture
def board(tmp_path):
    made = Board(tmp_path / "board")
    yield made
    made.close()


@pytest.fixture
def other(tmp_path):
    made = Board(tmp_path / "other")
    yield made
    made.close()


@pytest.fixture(scope="session")
def drive(tmp_path_factory):
    """The flags that give a system its buses."""
    log = tmp_path_factory.mktemp("drive") / "drive.log"
    subprocess.run([BUILD / "examples/simulate_drive", log, "120s"], check=True)
    return ["--replay", log, "--speed", "1"]
