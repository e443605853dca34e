"""What an agent sees and is paid for, and such tasks on the bundled scenes."""

import abc
import importlib
from typing import TYPE_CHECKING, Any

from tilestep import _checks

if TYPE_CHECKING:
    from tilestep.env import Env

Array = Any  # of NumPy or of PyTorch, as `Env.xp` is


class Task(abc.ABC):
    """Its methods work on all worlds at once, through the arrays of `env.data`.

    Those that keep to what NumPy and PyTorch share, never branch on a value, and keep their state
    in arrays that they write in place, run on either device, and in a CUDA graph.
    """

    scene: _checks.Path
    substeps: int  # physics steps to a control step
    episode_steps: int  # control steps
    action_size: int | None = None  # by default, the model's controls
    draws = 0  # columns of `env.draws`, which are new in each episode
    step_draws = 0  # columns of `env.step_draws`, which are new at each control step
    varies: tuple[str, ...] = ()  # fields of the model that the task writes
    refresh = False  # whether the task reads poses or sensors
    tracks_contacts = False  # whether it reads `env.contact_times` or `env.contact_force`
    final_measures: tuple[str, ...] = ()  # of `measures`: scored at an episode's end

    def on_setup(self, env: "Env") -> None:  # noqa: B027
        """Once, before the first episode: add constants and state of the task's to `env.data`."""

    def before_reset(self, env: "Env", ending: Array) -> None:  # noqa: B027
        """Look at the last state of the episodes that end, where `ending` [worlds, 1] is true."""

    def apply_actions(self, env: "Env", actions: Array) -> None:
        """Write the inputs of a control step, from `actions` [worlds, env.actions], unclipped."""
        env.data.ctrl[:] = env.controls(actions)

    def on_step(self, env: "Env") -> None:  # noqa: B027
        """After the physics of each control step, and before its reward."""

    @abc.abstractmethod
    def start(self, env: "Env", fresh: Array) -> None:
        """Vary the worlds that have just been reset, where `fresh` [worlds, 1] is true."""

    @abc.abstractmethod
    def observe(self, env: "Env") -> Array:
        """float32 [worlds, n], or a dict of such groups."""

    @abc.abstractmethod
    def reward(self, env: "Env") -> Array:
        """float32 [worlds], for the control step that has just ended."""

    @abc.abstractmethod
    def failed(self, env: "Env") -> Array:
        """bool [worlds]: where the episode ends early."""

    def measures(self, env: "Env") -> dict[str, Array]:
        """Quantities, [worlds] or scalars, whose means over an episode tell how well it went."""
        return {}

    def configure_training(self, configuration: dict[str, Any]) -> None:  # noqa: B027
        """Edit the configuration that `tilestep.train` is about to give rsl_rl."""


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

    def configure_training(self, configuration: dict[str, Any]) -> None:
        """rsl_rl sums the KL divergence over 21 actions, so its usual target allows tiny steps.

        A horizon of 1 s spans a stride, and a fall. With a much shorter one, diving pays.
        """
        configuration["algorithm"] |= {"desired_kl": 0.04, "gamma": 0.98}


class HumanoidUpright(HumanoidRun):
    """Run as `HumanoidRun` does, but be paid for speed only as far as the chest is upright."""

    tolerated_lean = 0.5  # rad, at which about 1/e of that pay is left

    def on_setup(self, env: "Env") -> None:
        self._chest = env.sim.model.body("chest").id

    def _up(self, env: "Env") -> Array:
        """One physics step old, which spares the task a refresh."""
        return _forward_and_up(env.data.xquat[:, self._chest])[1].clip(-1, 1)

    def reward(self, env: "Env") -> Array:
        posture = env.xp.exp(2 * (self._up(env) - 1) / self.tolerated_lean**2)
        at_stake = 0.5 + env.data.qvel[:, 0].clip(0, self.top_speed)
        return super().reward(env) - env.dt * (1 - posture) * at_stake

    def measures(self, env: "Env") -> dict[str, Array]:
        return super().measures(env) | {"lean": env.xp.arccos(self._up(env))}

    def configure_training(self, configuration: dict[str, Any]) -> None:
        """Small networks and a fixed learning rate, with which a CPU can train it."""
        fixed = {"schedule": "fixed", "learning_rate": 6e-4, "num_mini_batches": 6}
        configuration["algorithm"] |= fixed
        for network in "actor", "critic":
            configuration[network]["hidden_dims"] = [128, 64]


class HandsTurn(Task):
    """Turn the hammer in its tray to a given heading, and hold it there for 3 s, at 50 Hz."""

    scene = "dex_hand"
    substeps = 10
    episode_steps = 150
    draws = 3
    refresh = True
    final_measures = ("success",)
    widest_turn = 0.2  # rad
    tolerance = 0.05  # rad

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
        miss = self._misalignment(env)
        success = (miss < self.tolerance) & ~self.failed(env)
        return {"misalignment": miss, "success": env.xp.zeros_like(miss) + success}

    def configure_training(self, configuration: dict[str, Any]) -> None:
        """The adaptive schedule sums the KL divergence over 56 actions, and all but stops."""
        configuration["algorithm"]["schedule"] = "fixed"


class HandsAlign(HandsTurn):
    """Turn the hammer by 0.1 to 0.2 rad, either way, and have it at that heading after 3 s."""

    least_turn = 0.1  # rad; more than the tolerance, so that doing nothing never succeeds

    def on_setup(self, env: "Env") -> None:
        env.data.earlier_miss = env.array([0] * env.worlds)

    def _goal(self, env: "Env") -> Array:
        draw = env.draws[:, 2]
        size = self.least_turn + (self.widest_turn - self.least_turn) * abs(draw)
        return env.xp.where(draw < 0, -size, size)

    def apply_actions(self, env: "Env", actions: Array) -> None:
        env.data.earlier_miss[:] = self._misalignment(env)
        super().apply_actions(env, actions)

    def observe(self, env: "Env") -> Array:
        quat = env.data.qpos[:, 3:7]
        to_go = self._goal(env) - 2 * env.xp.arctan2(quat[:, 3], quat[:, 0])
        return env.xp.hstack([super().observe(env), to_go[:, None] / self.least_turn])

    def reward(self, env: "Env") -> Array:
        """Progress pays at once, nearness has a slope everywhere, and the goal adds a peak."""
        miss = self._misalignment(env)
        progress = (env.data.earlier_miss - miss) / self.widest_turn
        nearness = env.xp.exp(-miss / self.widest_turn) + env.xp.exp(-miss / self.tolerance)
        return progress + env.dt * nearness

    def configure_training(self, configuration: dict[str, Any]) -> None:
        """Small networks, with which a CPU can train it."""
        super().configure_training(configuration)
        for network in "actor", "critic":
            configuration[network]["hidden_dims"] = [128, 64]


TASKS: dict[str, type[Task]] = {
    "humanoid": HumanoidRun,
    "humanoid_upright": HumanoidUpright,
    "dex_hand": HandsTurn,
    "dex_hand_align": HandsAlign,
}
_HOW_TO_NAME = "a class Walk in the file robot.py is robot:Walk"


def find(task: str | Task) -> Task:
    """A bundled task's name, or "module:Class", gives a new instance."""
    if isinstance(task, Task):
        return task
    if not isinstance(task, str):
        raise TypeError(f"task must be a name or an instance of tilestep.Task, not {task!r}")
    module, colon, name = task.partition(":")
    if not colon:
        if task not in TASKS:
            raise KeyError(f"{_checks.unknown('task', task, TASKS)} ({_HOW_TO_NAME})")
        return TASKS[task]()
    if not module or module.startswith(".") or module.endswith(".py") or "/" in module:
        raise ValueError(f"{module!r} is not the name of a module ({_HOW_TO_NAME})")
    members = vars(importlib.import_module(module))
    if name not in members:
        raise KeyError(f"in {module}, {_checks.unknown('class', name, members)}")
    found = members[name]
    if not (isinstance(found, type) and issubclass(found, Task)):
        raise TypeError(f"{task} is not a subclass of tilestep.Task")
    return found()
