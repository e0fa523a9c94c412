"""Tests an executor system, or any ECU, from its buses: in virtual time or over SocketCAN."""

from executor_hil._errors import Failed, Mistake, NoValue, RigError, Skipped
from executor_hil._rig import Evidence, Rig

__all__ = ["Evidence", "Failed", "Mistake", "NoValue", "Rig", "RigError", "Skipped"]
