import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import executor_hil
from executor_hil._link import find_tool

PROJECT = Path(__file__).resolve().parents[2]
USERS_TESTS = f"""
import pytest
pytestmark = pytest.mark.rig("{PROJECT}/tests/hil/mirror/system.yaml")

def test_passes(rig):
    rig.step(expect={{"message": "bus.Beat", "within": 0.1}}, requirement="R1")

def test_asserts(rig):
    rig.wait(0.1)
    assert rig["bus.Answer.Value"] == 1

def test_watches(rig):
    rig.step(always={{"signal": "bus.Job.Value", "is": 1}})
    rig.wait(0.1)

def test_skips(rig):
    rig.step(period={{"message": "bus.Job", "is": 0.1, "optional": True, "for": 0.1}})
"""


def run_users_tests(folder, *flags, **options):
    (folder / "test_it.py").write_text(USERS_TESTS)
    command = [sys.executable, "-m", "pytest", "-q", "--junitxml=results.xml", *flags]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False, **options).stdout


def test_the_fixture_keeps_the_log_and_the_page_of_each_failed_test(tmp_path):
    printed = run_users_tests(tmp_path)
    assert "2 failed, 1 passed, 1 skipped in" in printed
    assert f"page: {tmp_path}/hil-logs/test_it_test_asserts.html" in printed
    kept = sorted(path.name for path in (tmp_path / "hil-logs").iterdir())
    assert kept == [f"test_it_test_{name}.{kind}" for name in ("asserts", "watches") for kind in ("html", "log")]
    assert "AssertionError: assert 0 == 1" in (tmp_path / "hil-logs" / kept[0]).read_text()
    found = ElementTree.parse(tmp_path / "results.xml").findall(".//testcase[@name='test_passes']//property")
    assert [each.get("name") for each in found] == ["requirement", "evidence"]
    assert found[0].get("value") == "R1" and "a frame at 0.0" in found[1].get("value")


def test_pip_installs_it_from_the_checkout(tmp_path, monkeypatch):
    for module in ("pip", "setuptools", "wheel"):
        if importlib.util.find_spec(module) is None:
            pytest.skip(f"this Python has no {module}")
    source = shutil.copytree(PROJECT / "tools/python", tmp_path / "source")
    flags = ["--quiet", "--no-index", "--no-build-isolation", "--target", tmp_path / "packages"]
    subprocess.run([sys.executable, "-m", "pip", "install", *flags, source], check=True)
    ours = Path(executor_hil.__file__).parents[1]
    assert {path.name for path in (tmp_path / "packages").iterdir()} == {path.name for path in ours.iterdir()}
    assert (tmp_path / "packages/executor_hil/py.typed").exists()
    monkeypatch.setenv("EXECUTOR_HIL", find_tool())
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "packages"))
    assert "1 passed" in run_users_tests(tmp_path, "-k", "passes", "--hil-keep-logs", "--hil-logs=all")
    assert (tmp_path / "all/test_it_test_passes.html").exists()
