"""The line to `executor-hil session`: an order goes out, and a line of JSON comes back."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from executor_hil._errors import Mistake, RigError

_LONGEST_ORDER = 250_000
_MOST_UNSENT = 1000


def find_tool() -> str:
    if named := os.environ.get("EXECUTOR_HIL"):
        return named
    # Of this package's own installation or checkout, before any other.
    package = Path(__file__).resolve().parent
    places = [package / "../../../../bin", package / "../../../build/bin", os.environ.get("PATH", ""), "build/bin"]
    tool = shutil.which("executor-hil", path=os.pathsep.join(map(str, places)))
    if tool is None:
        raise RigError("executor-hil was not found\nhint: put it on the PATH, or name it in $EXECUTOR_HIL")
    return tool


def _end(line: socket.socket, process: "subprocess.Popen[bytes]", output: IO[bytes]) -> None:
    line.shutdown(socket.SHUT_RDWR)
    line.close()
    process.send_signal(signal.SIGINT)
    process.wait()
    output.close()


class Link:
    """Threads: one at a time."""

    def __init__(self, flags: Sequence[str]) -> None:
        command = find_tool()
        self._socket, theirs = socket.socketpair()
        self._output = tempfile.TemporaryFile()
        with theirs:
            try:
                # In a session of its own, so that Ctrl-C in a debugger leaves it alone.
                self._process = subprocess.Popen(
                    [command, "session", str(theirs.fileno()), *flags],
                    stdin=subprocess.DEVNULL,
                    stdout=self._output,
                    stderr=self._output,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )
            except OSError as error:
                self._socket.close()
                self._output.close()
                raise RigError(f"cannot start {command!r}: {error.strerror}\nhint: check $EXECUTOR_HIL") from None
        self._answers = self._socket.makefile("rb")
        self._unsent: list[str] = []
        self._is_answer_due = False
        self._end = weakref.finalize(self, _end, self._socket, self._process, self._output)

    def tell(self, order: str) -> None:
        """An order with no answer. It leaves with the next one that has."""
        self._unsent.append(order)
        if len(self._unsent) == _MOST_UNSENT:
            self._send()

    def _send(self) -> None:
        lines, self._unsent = self._unsent, []
        # The other end has gone then, which the answer shows.
        with contextlib.suppress(ConnectionError):
            self._socket.sendall("\n".join([*lines, ""]).encode(errors="replace"))

    def ask(self, order: str) -> dict[str, Any]:
        if len(order) > _LONGEST_ORDER or "\n" in order:
            raise Mistake(f"this is more than one line of up to {_LONGEST_ORDER} characters: {order[:80]!r}")
        if self._is_answer_due:
            # Ctrl-C or a timeout's signal broke the last call off.
            self._process.send_signal(signal.SIGINT)
            self._answers.readline()
        self._is_answer_due = True
        self._unsent.append(order)
        self._send()
        try:
            answer = self._answers.readline()
        except ConnectionError:
            answer = b""
        self._is_answer_due = False
        if not answer:
            status = self._process.wait()
            self._output.seek(0)
            said = self._output.read().decode(errors="replace").strip()
            raise RigError(said or f"executor-hil ended with status {status}")
        parsed: dict[str, Any] = json.loads(answer.decode())
        return parsed

    def close(self) -> None:
        self._answers.close()
        self._end()
