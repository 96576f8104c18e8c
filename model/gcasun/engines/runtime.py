"""OpenVINO, imported so that it reports nothing."""

import sys
from functools import cache

# It reports usage over the network, unless its telemetry package cannot be imported.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
import openvino  # noqa: E402

__all__ = ["core", "openvino"]


@cache
def core() -> openvino.Core:
    """Kept for good: a process that made and dropped a core for each engine has crashed."""
    return openvino.Core()
