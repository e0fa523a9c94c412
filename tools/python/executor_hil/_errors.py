import unittest


class Failed(AssertionError):
    """An expectation was not met."""


class Skipped(unittest.SkipTest):
    """A step cannot be done or judged on this rig. pytest reports its test as skipped."""


class Mistake(ValueError):
    """A name, a value or a step is wrong. Nothing was done, and the rig can go on."""


class NoValue(LookupError):
    """A signal or a field has no value now."""


class RigError(RuntimeError):
    """The rig cannot go on, as after a crash of the program."""
