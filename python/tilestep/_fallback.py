"""Telling the user why the device "auto" took the CPU on a machine with a GPU."""

import glob
import os
import warnings

from tilestep import _c

# What the driver shows of a GPU, with no call to CUDA: on Linux, and under WSL.
_SIGNS = ("/dev/nvidia[0-9]*", "/usr/lib/wsl/lib/libcuda.so*")


def gpu_is_present() -> bool:
    """One that the user has hidden on purpose does not count."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not hidden and any(glob.glob(pattern) for pattern in _SIGNS)


def why_unusable(gpu: int) -> str:
    try:
        _c.cuda_start(gpu)
    except RuntimeError as failure:
        if "initialization error" in str(failure):
            return f"{failure} (CUDA does not survive a fork; start processes with 'spawn')"
        return str(failure)
    return "CUDA failed to start at the first try"


def warn(reason: str, stacklevel: int) -> None:
    message = f"device 'auto' took the CPU: {reason}. Ask for 'cpu' if that is what you want"
    warnings.warn(message, RuntimeWarning, stacklevel=stacklevel + 1)
