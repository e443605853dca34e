"""Telling the user that worlds have outgrown a capacity, and what to set it to."""

import warnings
from collections.abc import Mapping

import numpy as np

from tilestep.view import View

_CAPACITIES = {"nconmax": "contacts", "njmax": "constraint rows"}


class CapacityWarning(RuntimeWarning):
    """Worlds had more contacts or rows than they can hold, and lost the shallowest."""


class Watch:
    """Warns of the first overflow, and again when the value that it advised would not do."""

    def __init__(self, fields: Mapping[str, View]) -> None:
        self._needed = {name: fields[f"{name}_needed"] for name in _CAPACITIES}
        self._advised = dict.fromkeys(_CAPACITIES, 0)
        status = fields["status"]
        self._status = np.asarray(status) if status.device == "cpu" else None

    def warn(self, stream: object, *, may_wait: bool = False) -> None:
        """Warn in the name of the user's call. A GPU's worlds can only be read by waiting."""
        if not (may_wait if self._status is None else np.count_nonzero(self._status)):
            return
        for name, things in _CAPACITIES.items():
            needed = self._needed[name].read(stream=stream)
            if (most := int(needed.max())) <= self._advised[name]:
                continue
            self._advised[name] = advised = most + most // 4
            warnings.warn(
                f"{np.count_nonzero(needed)} of {len(needed)} worlds had too many {things}, and "
                f"needed up to {most}; pass settings={{{name!r}: {advised}}} to leave some room",
                CapacityWarning,
                stacklevel=3,
            )
