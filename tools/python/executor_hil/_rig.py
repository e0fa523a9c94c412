import json
import math
import os
import re
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple
from unittest import SkipTest

from executor_hil._errors import Failed, Mistake, NoValue, RigError, Skipped
from executor_hil._labelled import Labels, labelled
from executor_hil._link import Link

if TYPE_CHECKING:
    from executor_hil.bus import RigBus

Answer = dict[str, Any]
FilePath = str | os.PathLike[str]


class Evidence(NamedTuple):
    """The verdict on one expectation."""

    verdict: str  # passed, failed or skipped
    text: str  # what was expected and what was seen
    requirements: Sequence[str]


def _plain(value: object) -> object:
    """For what JSON does not know."""
    if isinstance(value, bytes | bytearray):
        return value.hex(" ")
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):  # of numpy
        return value.tolist()
    raise Mistake(f"the rig takes no {type(value).__name__}: {value!r}")


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=_plain)


def _caller() -> tuple[str, int]:
    """The file and the line that called into this package."""
    frame = sys._getframe(1)
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


class Rig:
    """One run of a system, or of another ECU, with the rig as all the other nodes. Times are seconds.

    Threads: any; their calls take turns.
    """

    _open: ClassVar[list["Rig"]] = []
    __iter__ = None  # or `in` would ask for the name 0

    def __init__(
        self,
        system: FilePath | None = None,
        program: FilePath | None = None,
        parameters: Mapping[str, object] | None = None,
        *,
        node: str | None = None,
        channels: Mapping[str, Mapping[str, object]] | None = None,
        cycles: Mapping[str, float | str] | None = None,
        backend: str | None = None,
        socketcan: bool = False,
        ecu: bool = False,
        interfaces: Mapping[str, str] | None = None,
        time_scale: float = 1,
        publishes: bool | None = None,
        best_effort: bool = False,
        allow_other_build: bool = False,
        name: str | None = None,
        logs: FilePath = "hil-logs",
    ) -> None:
        """Starts the program. Each argument is the scenario's key or executor-hil's flag of that name."""
        __tracebackhide__ = True
        self.evidence: list[Evidence] = []
        self.log: Path | None = None
        self.page: Path | None = None
        self._name = name or Path(_caller()[0]).stem
        self._is_real = socketcan or ecu
        self._now = 0.0
        self._labels: dict[str, Labels] = {}
        # With these, a closed loop in virtual time needs one exchange for each step.
        self._ranges: dict[str, Sequence[float]] = {}
        self._fetched: dict[str, Answer] = {}
        self._read: dict[str, None] = {}  # since time last passed
        self._listeners: list[Callable[[Answer], None]] = []
        self._lock = threading.RLock()
        self._owner = threading.current_thread()
        self._is_finished = False
        self._elsewhere: Exception | None = None  # raised in another thread, where it fails no test

        opening = {
            "format": 1,
            "name": self._name,
            "system": system,
            "program": program and os.path.abspath(program),
            "parameters": parameters,
            "node": node,
            "channels": channels,
            "cycles": cycles
            and {key: each if isinstance(each, str) else f"{each:.9f}s" for key, each in cycles.items()},
            "backend": backend,
            "publishes": not self._is_real if publishes is None else publishes,
        }
        order = _json({key: value for key, value in opening.items() if value is not None})
        switches = {
            "socketcan": socketcan,
            "ecu": ecu,
            "best-effort": best_effort,
            "allow-other-build": allow_other_build,
        }
        flags = [f"--logs={os.path.abspath(logs)}", f"--time-scale={time_scale}"]
        flags += [f"--{flag}" for flag, is_on in switches.items() if is_on]
        flags += [f"--interface={channel}={interface}" for channel, interface in (interfaces or {}).items()]
        self._link: Link | None = Link(flags)
        try:
            self._ask(f"open 1 {order}")
        except BaseException:
            self._link.close()
            raise
        Rig._open.append(self)

    @property
    def now(self) -> float:
        """The rig's clock, from 0."""
        if self._is_real and not self._is_finished:
            self._ask("wait 0")
        return self._now

    def __getitem__(self, name: str) -> Any:  # noqa: ANN401
        """The latest value of a signal, a topic's field, a parameter, a counter or "mode"."""
        __tracebackhide__ = True
        with self._lock:
            answer = self._fetched.get(name) or self._ask(f"get {name}")
            if "steady" in answer:
                self._read[name] = None
            self._learn_labels({name: answer})
        if "absent" in answer:
            raise NoValue(f"{answer['absent']}\nhint: wait first, or use rig.get(name, default)")
        return labelled(answer["value"], self._labels[name]) if name in self._labels else answer["value"]

    def _learn_labels(self, answers: Mapping[str, Answer]) -> None:
        """They come only once, and perhaps with a value that nobody reads."""
        for name, answer in answers.items():
            if "labels" in answer:
                self._labels[name] = answer["labels"]

    def get(self, name: str, default: Any = None) -> Any:  # noqa: ANN401
        """The same, or `default` if it has no value now."""
        __tracebackhide__ = True
        try:
            return self[name]
        except NoValue:
            return default

    def __setitem__(self, name: str, value: object) -> None:
        """Sets a signal from its next frame on, a field of another process's topic, a live parameter or "mode"."""
        __tracebackhide__ = True
        if not isinstance(value, int | float):
            self._ask(f"set {name}\t{value if isinstance(value, str) else _json(value)}")
            return
        with self._lock:
            bounds = self._ranges.get(name)
            if bounds and bounds[0] <= value <= bounds[1] and self._link and not self._is_finished:
                self._link.tell(f"put {name}\t{+value}")
                return
            answer = self._ask(f"set {name}\t{_json(value) if isinstance(value, bool) else +value}")
            if "range" in answer:
                self._ranges[name] = answer["range"]

    def _pass_time(self, order: str) -> None:
        __tracebackhide__ = True
        with self._lock:
            names, self._read = self._read, {}
            self._fetched = self._ask("\t".join([order, *names]))["values"]

    def wait(self, seconds: float) -> None:
        """Lets time pass."""
        __tracebackhide__ = True
        self._pass_time(f"wait {seconds}")

    def wait_until(self, condition: Callable[[], object], within: float, every: float = 0.001) -> float:
        """Lets time pass until `condition()` is true, and returns how much. A NoValue in it counts as false."""
        __tracebackhide__ = True
        start = self.now
        for time in self.ticks(every, within):
            if self._holds(condition):
                return time
        if self._holds(condition):
            return round(self._now - start, 6)
        raise Failed(f"the condition did not hold from {start:.3f} s to {self._now:.3f} s")

    @staticmethod
    def _holds(condition: Callable[[], object]) -> bool:
        try:
            return bool(condition())
        except NoValue:
            return False

    def ticks(self, every: float, length: float) -> Iterator[float]:
        """For a closed loop: yields the time since the first tick, and then waits for the next, with no drift."""
        __tracebackhide__ = True
        if not (every >= 1e-6 and 0 <= length < math.inf):
            raise Mistake(
                f"there are no ticks every {every} s for {length} s\nhint: give at least a microsecond, and an end"
            )
        start = self.now
        for tick in range(math.ceil(length / every - 1e-9)):
            yield round(self._now - start, 6)
            self._pass_time(f"until {start + min((tick + 1) * every, length)}")

    def step(self, **step: object) -> str:
        """Takes any step of a scenario, and returns what was seen. A number for a duration is in seconds."""
        __tracebackhide__ = True
        seen: str = self._take(**step).get("seen", "")
        return seen

    def request(self, uds: bytes | str, **keys: object) -> bytes | None:
        """Sends a UDS request, and returns the response, a negative one too. `keys` are those of the step."""
        __tracebackhide__ = True
        take = self._take if "answer" in keys else self._do
        keys["uds"] = uds
        return bytes.fromhex(take(request=keys)["response"]) or None

    def bus(self, channel: str, **options: Any) -> "RigBus":  # noqa: ANN401
        """A python-can bus on that channel."""
        from executor_hil.bus import RigBus

        return RigBus(channel, rig=self, **options)

    def finish(self) -> None:
        """Judges the watches that are still open, and stops the program."""
        __tracebackhide__ = True
        if not self._is_finished:
            self._is_finished = True
            self._ask("finish")
        if (failure := self._elsewhere) and threading.current_thread() is self._owner:
            self._elsewhere = None
            raise failure

    def close(self, *, keep: bool = False) -> None:
        """Finishes. If that fails, or with `keep`, it writes `log` and `page`."""
        __tracebackhide__ = True
        try:
            self.finish()
        except (Failed, RigError) as error:
            self._abandon(error)
            raise
        finally:
            self._end(keep=keep)

    def _abandon(self, failure: BaseException | None) -> None:
        """Ends with no further verdict. A failure is shown on the page."""
        self._end(keep=failure is not None, failure=f"{type(failure).__name__}: {failure}" if failure else "")

    def _end(self, keep: bool, failure: str = "") -> None:
        with self._lock:
            link, self._link = self._link, None
            if link is None:
                return
            self._is_finished = True
            self._fetched = {}
            Rig._open.remove(self)
            try:
                if failure:
                    self._learn_verdicts(link.ask("abort " + " ".join(failure.split())[:1000]))
                stem = re.sub(r"[^\w=+-]+", "_", self._name, flags=re.ASCII).strip("_")[-200:] or "rig"
                answer = link.ask(f"keep {stem}") if keep else {}
            except RigError as error:
                answer = {"note": str(error)}
            finally:
                link.close()
        self.log, self.page = (Path(answer[key]) if key in answer else None for key in ("log", "page"))
        if "note" in answer:
            warnings.warn(f"the rig's log or page was not kept: {answer['note']}", stacklevel=2)

    def __enter__(self) -> "Rig":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        __tracebackhide__ = True
        was_open = self._link is not None
        try:
            if error is None:
                self.close()
            else:
                # pytest's own skip has only the name in common with ours.
                is_skip = isinstance(error, SkipTest) or type(error).__name__ == "Skipped"
                self._abandon(None if is_skip else error)
        finally:
            if was_open and self.log:
                print(f"log: {self.log}\npage: {self.page}", file=sys.stderr)

    def _take(self, **step: object) -> Answer:
        __tracebackhide__ = True
        file, line = _caller()
        return self._ask(f"step {file}\t{line}\t{_json(step)}")

    def _do(self, **step: object) -> Answer:
        """A request or a frame, which is not judged, and which the page does not list."""
        __tracebackhide__ = True
        return self._ask(f"do \t\t{_json(step)}")

    def _learn_verdicts(self, answer: Answer) -> list[Evidence]:
        news = [Evidence(*each) for each in answer.get("verdicts", ())]
        self.evidence += news
        return news

    def _noted(self, failure: Exception) -> Exception:
        is_news = self._elsewhere is None or isinstance(self._elsewhere, Skipped)
        if is_news and threading.current_thread() is not self._owner:
            self._elsewhere = failure
        return failure

    def _ask(self, order: str) -> Answer:
        __tracebackhide__ = True
        with self._lock:
            if self._link is None:
                raise Mistake("the rig is closed\nhint: it takes no step after its test, or its close()")
            self._fetched = {}
            answer = self._link.ask(order)
            self._now = float(answer["now"])
            if "frames" in answer:
                for listener in self._listeners:
                    listener(answer)
            self._learn_labels(answer.get("values", {}))
            news = self._learn_verdicts(answer)
        if "error" in answer:
            self._is_finished = True
            raise self._noted(RigError(answer["error"].removeprefix("error: ")))
        for verdict, kind in (("failed", Failed), ("skipped", Skipped)) if news else ():
            if texts := [each.text for each in news if each.verdict == verdict]:
                raise self._noted(kind("\n".join(texts)))
        if "mistake" in answer:
            raise Mistake(answer["mistake"].removeprefix("error: "))
        if "skipped" in answer:
            raise Skipped(answer["skipped"])
        return answer
