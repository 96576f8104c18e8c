"""OpenVINO, imported so that it reports nothing."""

import os
import sys
from functools import cache

# Its kernels heed oneDNN's limit. Unless it has the same, it picks a precision that they refuse.
if limit := os.environ.get("ONEDNN_MAX_CPU_ISA"):
    os.environ.setdefault("OV_CPU_MAX_ISA", limit)
# It reports usage over the network, unless its telemetry package cannot be imported.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
import openvino  # noqa: E402

__all__ = ["core", "openvino"]


@cache
def core() -> openvino.Core:
    """Kept for good: a process that made and dropped a core for each engine has crashed."""
    return openvino.Core()
