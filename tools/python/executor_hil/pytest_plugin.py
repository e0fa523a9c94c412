"""The fixture `rig`, for tests that are marked with the arguments of a Rig."""

import inspect
import os
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from executor_hil._errors import Mistake
from executor_hil._rig import Rig

_RIG = pytest.StashKey[Rig]()
_SWITCHES = ("socketcan", "ecu", "best_effort", "allow_other_build")


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("hil", "executor's rig; each is the flag of executor-hil run").addoption
    for switch in (*_SWITCHES, "keep_logs"):
        add(f"--hil-{switch.replace('_', '-')}", action="store_true")
    add("--hil-program", metavar="FILE")
    add("--hil-backend", metavar="NAME")
    add("--hil-interface", metavar="CHANNEL=NAME", action="append", default=[])
    add("--hil-time-scale", metavar="X", type=float)
    add("--hil-logs", metavar="FOLDER")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "rig(system, ...): the arguments of the fixture's Rig; paths count from the test"
    )


def _beside(folder: Path, paths: Any) -> Any:  # noqa: ANN401
    return folder / paths if isinstance(paths, str | os.PathLike) else [folder / path for path in paths]


def _arguments(item: pytest.Item) -> dict[str, Any]:
    """Of all its marks. That of a test overrides that of its module, and the command line overrides both."""
    arguments: dict[str, Any] = {"name": item.nodeid.replace(".py::", "::")}
    for mark in reversed(list(item.iter_markers("rig"))):
        arguments |= inspect.signature(Rig).bind_partial(*mark.args, **mark.kwargs).arguments
    if "system" not in arguments and "node" not in arguments:
        raise Mistake("the fixture `rig` has no system\nhint: mark the test with @pytest.mark.rig('system.yaml')")
    folder = item.path.parent
    arguments |= {key: folder / arguments[key] for key in ("system", "program") if arguments.get(key)}
    if channels := arguments.get("channels"):
        arguments["channels"] = {
            name: keys | {key: _beside(folder, keys[key]) for key in ("dbc", "cycles_from") if key in keys}
            for name, keys in channels.items()
        }
    option = item.config.getoption
    for key in (*_SWITCHES, "program", "backend", "time_scale", "logs"):
        if value := option(f"hil_{key}"):
            arguments[key] = value
    chosen = {channel: name for channel, _, name in (each.partition("=") for each in option("hil_interface"))}
    arguments["interfaces"] = {**(arguments.get("interfaces") or {}), **chosen}
    return arguments


@pytest.fixture
def rig(request: pytest.FixtureRequest) -> Iterator[Rig]:
    """A Rig for this test. If that fails, its log and its page are kept."""
    __tracebackhide__ = True
    with Rig(**_arguments(request.node)) as opened:
        request.node.stash[_RIG] = opened
        yield opened
        opened.close(keep=request.config.getoption("hil_keep_logs"))


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """After a test that has passed so far, so that a watch fails the test and not its teardown."""
    __tracebackhide__ = True
    if _RIG in item.stash:
        item.stash[_RIG].finish()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: "pytest.CallInfo[None]") -> Generator[None, Any, None]:
    report = (yield).get_result()
    opened = item.stash.get(_RIG, None)
    if opened is None or call.when == "teardown" or (call.when == "setup" and report.passed):
        return
    if call.excinfo is not None:
        opened._abandon(call.excinfo.value if report.failed else None)
    # The JUnit writer takes these from the teardown's report.
    for each in opened.evidence:
        item.user_properties += [
            pair for id in each.requirements for pair in (("requirement", id), ("evidence", each.text))
        ]
    kept = [(kind, str(path)) for kind, path in (("log", opened.log), ("page", opened.page)) if path]
    item.user_properties += kept
    if kept:
        report.sections.append(("kept by the rig", "\n".join(f"{kind}: {path}" for kind, path in kept)))
