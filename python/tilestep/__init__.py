"""Steps thousands of MuJoCo worlds at once, with the same bits on a CPU and a GPU."""

from tilestep import _c
from tilestep.named import Element
from tilestep.rays import Rays
from tilestep.recording import Recording
from tilestep.sharding import Shard, shard
from tilestep.sim import Sim, Status
from tilestep.snapshot import Snapshot
from tilestep.view import View

__all__ = ["Element", "Rays", "Recording", "Shard", "Sim", "Snapshot", "Status", "View", "shard"]
__version__: str = _c.library.ts_version().decode()
