"""OpenCV, which runs ONNX models. It is imported only to find faces, and by the `onnx` step."""

from functools import cache
from importlib import import_module
from typing import Any


@cache
def opencv() -> Any:
    cv2 = import_module("cv2")
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # its errors also arrive as exceptions
    return cv2
