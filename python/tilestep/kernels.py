"""Which kernels step a Sim."""

from typing import NamedTuple


class Kernels(NamedTuple):
    """As they stood after the Sim's last call."""

    specialized: bool  # steps run on kernels that were compiled for this model
    pending: bool  # such kernels are being compiled
    reason: str  # why these kernels run
    warning: str  # trouble, such as a missing NVRTC; empty if there is none
