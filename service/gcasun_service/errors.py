"""Why work on a good image was not done. `problems.py` gives each cause its HTTP status."""


class WorkError(Exception):
    """The base of them all. The message names the cause and the remedy."""


class OverloadedError(WorkError):
    def __init__(self, what: str) -> None:
        super().__init__(f"The server has too many {what}. Try again shortly.")


class DeadlineError(WorkError):
    """The request's time ran out."""


class DeviceMemoryError(WorkError):
    """Even one window did not fit."""


class EngineDownError(WorkError):
    """The engine has crashed or hung, and only a new process will recover."""
