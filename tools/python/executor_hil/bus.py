"""A rig's channel as a python-can bus: `rig.bus("vehicle")`, or `can.Bus(interface="executor", channel="vehicle")`."""

import inspect
import threading
from collections import Counter, deque
from collections.abc import Sequence
from typing import Any

import can

from executor_hil._errors import Mistake
from executor_hil._rig import Answer, Rig

_MOST_WAITING = 100_000
_FLAGS = ("is_extended_id", "is_remote_frame", "is_error_frame", "is_fd", "bitrate_switch", "error_state_indicator")


def _data_of(message: can.Message) -> bytes:
    return bytes(message.dlc if message.is_remote_frame else message.data)


class RigBus(can.BusABC):
    """One more node on a channel. It hears the system and the restbus, with the rig's times.

    With `system` it starts a rig of its own, from the arguments that Rig takes; with neither that nor `rig`, it joins
    the one that was opened last. Threads: any.
    """

    def __init__(
        self,
        channel: str,
        can_filters: "can.typechecking.CanFilters | None" = None,
        rig: Rig | None = None,
        receive_own_messages: bool = False,
        **options: Any,  # noqa: ANN401
    ) -> None:
        self._is_shutdown = True  # until it is whole, for the __del__ of later python-can
        self._owns_rig = rig is None and ("system" in options or "node" in options)
        if self._owns_rig:
            rig = Rig(**{key: value for key, value in options.items() if key in inspect.signature(Rig).parameters})
        elif rig is None and not Rig._open:
            raise can.CanInitializationError("no rig is open; give system='system.yaml', or open a Rig first")
        self.rig = rig or Rig._open[-1]
        self.channel_info = f"channel '{channel}' of a rig"
        self._channel = channel
        self._receives_own = receive_own_messages
        self._waiting: deque[can.Message] = deque()
        self._arrival = threading.Condition()
        self._lost = 0
        self._sent: Counter[tuple[int, bytes]] = Counter()  # and not yet heard
        self._cyclic: dict[int, int] = {}  # how many tasks send each id
        try:
            self.rig._ask(f"listen {channel}")
        except Mistake as error:
            if self._owns_rig:
                self.rig.close()
            raise can.CanInitializationError(str(error)) from None
        self.rig._listeners.append(self._hear)
        super().__init__(channel, can_filters)
        self._is_shutdown = False

    def _hear(self, answer: Answer) -> None:
        with self._arrival:
            self._lost += answer.get("lost", 0)
            for channel, time, identifier, data, is_from_rig, *flags in answer["frames"]:
                if channel != self._channel:
                    continue
                content = bytes.fromhex(data)
                is_own = is_from_rig and (self._sent[identifier, content] > 0 or self._cyclic.get(identifier, 0) > 0)
                if is_own and (count := self._sent.pop((identifier, content), 0)) > 1:
                    self._sent[identifier, content] = count - 1
                named: dict[str, Any] = dict(zip(_FLAGS, map(bool, flags), strict=True))
                message = can.Message(
                    time, identifier, channel=channel, dlc=len(content), data=content, is_rx=not is_own, **named
                )
                if (is_own and not self._receives_own) or not self._matches_filters(message):
                    continue
                if len(self._waiting) < _MOST_WAITING:
                    self._waiting.append(message)
                else:
                    self._lost += 1
            self._arrival.notify_all()

    def recv(self, timeout: float | None = None) -> can.Message | None:
        """Waits by the rig's clock. In a shared rig's virtual time, only the thread that opened it lets time pass."""
        if not (self._owns_rig or self.rig._is_real or threading.current_thread() is self.rig._owner):
            with self._arrival:
                self._arrival.wait_for(lambda: self._waiting or self._is_shutdown, timeout)
        elif not self._waiting:
            end = None if timeout is None else self.rig.now + timeout
            # In short turns, so that another thread can send meanwhile.
            while not self._waiting and (end is None or end - self.rig._now > 5e-7):
                self.rig._ask(f"receive {0.02 if end is None else min(end - self.rig._now, 0.02)}")
        with self._arrival:
            lost, self._lost = self._lost, 0
            if lost:
                raise can.CanOperationError(f"{lost} frames were lost, since {_MOST_WAITING} were waiting to be read")
            return self._waiting.popleft() if self._waiting else None

    def _send(self, message: can.Message, **timing: float) -> None:
        if message.is_error_frame:
            raise can.CanOperationError("the rig sends no error frames")
        if not message.is_extended_id and message.arbitration_id > 0x7FF:
            raise can.CanOperationError(f"0x{message.arbitration_id:X} needs is_extended_id")
        frame = {
            "message": f"{self._channel}.0x{message.arbitration_id:0{8 if message.is_extended_id else 3}X}",
            "remote": message.is_remote_frame,
            "fd": message.is_fd,
            "bit_rate_switch": message.bitrate_switch,
        }
        data = _data_of(message)
        try:
            self.rig._do(send={**frame, **({"data": data} if data else {}), **timing})
        except Mistake as error:
            raise can.CanOperationError(str(error)) from None

    def send(self, msg: can.Message, timeout: float | None = None) -> None:
        """It takes the bus as soon as time passes."""
        with self.rig._lock:
            self._send(msg)
            self._sent[msg.arbitration_id, _data_of(msg)] += 1

    def _send_periodic_internal(
        self,
        msgs: Sequence[can.Message] | can.Message,
        period: float,
        duration: float | None = None,
        autostart: bool = True,
        modifier_callback: object = None,
    ) -> can.broadcastmanager.CyclicSendTaskABC:
        if modifier_callback is not None:
            raise can.CanOperationError("the restbus repeats a frame unchanged; call modify_data()")
        task = _CyclicTask(self, msgs, period, duration)
        if autostart:
            task.start()
        return task

    def shutdown(self) -> None:
        if self._is_shutdown:
            return
        try:
            self.stop_all_periodic_tasks()
        finally:
            with self._arrival:
                self._is_shutdown = True
                self._arrival.notify_all()
            with self.rig._lock:
                self.rig._listeners.remove(self._hear)
                if not self.rig._is_finished:
                    self.rig._ask(f"ignore {self._channel}")
            if self._owns_rig:
                self.rig.close()


class _CyclicTask(can.ModifiableCyclicTaskABC, can.RestartableCyclicTaskABC, can.LimitedDurationCyclicSendTaskABC):
    """The restbus sends it, so that it keeps the rig's time."""

    def __init__(
        self, bus: RigBus, messages: Sequence[can.Message] | can.Message, period: float, duration: float | None
    ) -> None:
        super().__init__(messages, period, duration)
        if len(self.messages) > 1:
            raise can.CanOperationError("the restbus repeats one frame; start a task for each id")
        self._bus = bus
        self._end: float | None = None
        self._is_running = False

    def _order(self, is_running: bool) -> None:
        bus, message = self._bus, self.messages[0]
        if not bus.rig._is_finished:
            end = self._end if is_running else 0
            length = {} if end is None else {"for": max(end - bus.rig.now, 0)}
            bus._send(message, every=self.period, **length)
        bus._cyclic[message.arbitration_id] = bus._cyclic.get(message.arbitration_id, 0) + is_running - self._is_running
        self._is_running = is_running

    def start(self) -> None:
        self._end = None if self.duration is None else self._bus.rig.now + self.duration
        self._order(True)

    def stop(self) -> None:
        self._order(False)

    def modify_data(self, messages: Sequence[can.Message] | can.Message) -> None:
        super().modify_data(messages)
        self._order(self._is_running)
