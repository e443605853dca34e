"""What an agent sees and is paid for, and two such tasks on the bundled scenes."""

import abc
from typing import TYPE_CHECKING, Any

from tilestep import _checks

if TYPE_CHECKING:
    from tilestep.env import Env

Array = Any  # of NumPy or of PyTorch, as `Env.xp` is


class Task(abc.ABC):
    """Its methods work on all worlds at once, through the arrays of `env.data`.

    Those that keep to what NumPy and PyTorch share, and never branch on a value, run on either
    device, and in a CUDA graph.
    """

    scene: _checks.Path
    substeps: int  # physics steps to a control step
    episode_steps: int  # control steps
    draws = 0  # columns of `env.draws`
    varies: tuple[str, ...] = ()  # fields of the model that `start` writes
    refresh = False  # whether the task reads poses or sensors

    @abc.abstractmethod
    def start(self, env: "Env", fresh: Array) -> None:
        """Vary the worlds that have just been reset, where `fresh` [worlds, 1] is true."""

    @abc.abstractmethod
    def observe(self, env: "Env") -> Array:
        """float32 [worlds, n]."""

    @abc.abstractmethod
    def reward(self, env: "Env") -> Array:
        """float32 [worlds], for the control step that has just ended."""

    @abc.abstractmethod
    def failed(self, env: "Env") -> Array:
        """bool [worlds]: where the episode ends early."""

    def measures(self, env: "Env") -> dict[str, Array]:
        """Quantities, each [worlds], whose means over an episode tell how well it went."""
        return {}


def _forward_and_up(quat: Array) -> tuple[Array, Array]:
    """The cosines between a frame's x and z axes and the world's."""
    x, y, z = (quat[:, axis] ** 2 for axis in (1, 2, 3))
    return 1 - 2 * (y + z), 1 - 2 * (x + y)


class HumanoidRun(Task):
    """Run along +x for 10 s, by joint torques at 50 Hz."""

    scene = "humanoid"
    substeps = 4
    episode_steps = 500
    draws = 21 + 27
    top_speed = 3.5  # m/s; more earns nothing
    lowest_pelvis = 0.65  # m

    def start(self, env: "Env", fresh: Array) -> None:
        qpos, qvel = env.data.qpos, env.data.qvel
        qpos[:, 7:] = env.xp.where(fresh, 0.03 * env.draws[:, :21], qpos[:, 7:])
        qvel[:] = env.xp.where(fresh, 0.1 * env.draws[:, 21:], qvel)

    def observe(self, env: "Env") -> Array:
        return env.xp.hstack([env.data.qpos[:, 2:], 0.2 * env.data.qvel, env.data.ctrl])

    def reward(self, env: "Env") -> Array:
        qvel = env.data.qvel
        forward, up = _forward_and_up(env.data.qpos[:, 3:7])
        progress = qvel[:, 0].clip(max=self.top_speed) - 0.3 * abs(qvel[:, 1])
        effort = (env.data.ctrl**2).sum(1)
        return env.dt * (1 + progress + 0.5 * (forward + up) - 0.05 * effort)

    def failed(self, env: "Env") -> Array:
        return env.data.qpos[:, 2] < self.lowest_pelvis

    def measures(self, env: "Env") -> dict[str, Array]:
        return {"speed": env.data.qvel[:, 0]}


class HandsTurn(Task):
    """Turn the hammer in its tray to a given heading, and hold it there for 3 s, at 50 Hz."""

    scene = "dex_hand"
    substeps = 10
    episode_steps = 150
    draws = 3
    refresh = True
    widest_turn = 0.2  # rad

    def start(self, env: "Env", fresh: Array) -> None:
        qpos = env.data.qpos  # the hammer's joint comes first
        qpos[:, :2] = env.xp.where(fresh, 0.004 * env.draws[:, :2], qpos[:, :2])

    def _goal(self, env: "Env") -> Array:
        return self.widest_turn * env.draws[:, 2]

    def _misalignment(self, env: "Env") -> Array:
        """Twice the sine of half the angle to the goal, which is nearly that angle."""
        half, quat = self._goal(env) / 2, env.data.qpos[:, 3:7]
        twist = quat[:, 3] * env.xp.cos(half) - quat[:, 0] * env.xp.sin(half)
        return 2 * env.xp.sqrt(quat[:, 1] ** 2 + quat[:, 2] ** 2 + twist**2)

    def observe(self, env: "Env") -> Array:
        data = env.data
        reach = (data.site_xpos - data.qpos[:, None, :3]).reshape(env.worlds, -1)
        return env.xp.hstack([data.qpos, 0.1 * data.qvel, 10 * reach, self._goal(env)[:, None]])

    def reward(self, env: "Env") -> Array:
        miss = self._misalignment(env)
        return env.dt * 2 * (env.xp.exp(-miss / 0.2) + env.xp.exp(-miss / 0.04))

    def failed(self, env: "Env") -> Array:
        return (abs(env.data.qpos[:, :2]) > 0.08).any(1)

    def measures(self, env: "Env") -> dict[str, Array]:
        return {"misalignment": self._misalignment(env)}


TASKS: dict[str, type[Task]] = {"humanoid": HumanoidRun, "dex_hand": HandsTurn}


def find(task: str | Task) -> Task:
    if isinstance(task, Task):
        return task
    if not isinstance(task, str):
        raise TypeError(f"task must be a name or an instance of tilestep.Task, not {task!r}")
    if task not in TASKS:
        raise KeyError(_checks.unknown("task", task, TASKS))
    return TASKS[task]()
