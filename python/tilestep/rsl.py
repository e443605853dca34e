"""rsl_rl's interface to a task, and its training as CUDA graphs."""

import warnings
from typing import Any

import rsl_rl.env
import torch
from rsl_rl.runners import OnPolicyRunner
from tensordict import TensorDict

from tilestep.env import Env
from tilestep.tasks import Task


def observations(env: Env) -> TensorDict:
    """An Env's observations, by group, as rsl_rl's policies take them."""
    observed = env.observe()
    groups = observed if isinstance(observed, dict) else {"policy": observed}
    return TensorDict({name: group.float() for name, group in groups.items()}, [env.worlds])


class VecEnv(rsl_rl.env.VecEnv):
    """Worlds that restart in the step that ends them.

    A task that observes one array has the one group "policy". `options` are those of
    `tilestep.Env`.
    """

    def __init__(
        self, task: str | Task, num_envs: int = 1, device: object = "auto", **options: Any
    ) -> None:
        self.episodes = env = Env(task, num_envs, device, tensors=True, **options)
        self.num_envs, self.num_actions, self.device = env.worlds, env.actions, env.device
        self.max_episode_length = env.episode_steps
        self.cfg = {"task": type(env.task).__name__, **options}

    @property
    def episode_length_buf(self) -> torch.Tensor:
        return self.episodes.steps

    @episode_length_buf.setter
    def episode_length_buf(self, steps: torch.Tensor) -> None:
        self.episodes.steps.copy_(steps)

    def get_observations(self) -> TensorDict:
        return observations(self.episodes)

    def step(
        self, actions: torch.Tensor
    ) -> tuple[TensorDict, torch.Tensor, torch.Tensor, dict[str, Any]]:
        env = self.episodes
        rewards, terminated, truncated = env.advance(actions)
        log = {
            f"Task/{name}": torch.as_tensor(values, device=env.device).float().nanmean()
            for name, values in env.task.measures(env).items()
        }
        log["Task/flagged_worlds"] = env.data.status.count_nonzero().float()
        extras = {"time_outs": truncated, "final_obs": self.get_observations(), "log": log}
        ended = terminated | truncated
        env.restart(ended)
        return self.get_observations(), rewards.float(), ended, extras


def accelerate(runner: OnPolicyRunner, *, bfloat16: bool = False, collection: bool = True) -> None:
    """Make `runner.learn` replay PPO's update as CUDA graphs, and a `VecEnv`'s collection too.

    The networks, configuration, checkpoints and logs stay rsl_rl's. What cannot be captured runs as
    before, and a RuntimeWarning names it. `bfloat16` is for the update's passes through the
    networks. Without `collection`, the task's Python runs at every step, in rsl_rl's own loop. On a
    CPU the same code runs, without graphs.
    """
    from tilestep import _ppo  # these lean on more of PyTorch and rsl_rl than VecEnv needs
    from tilestep._learning import Learning

    if not isinstance(runner, OnPolicyRunner):
        raise TypeError(f"runner must be rsl_rl's OnPolicyRunner, not {type(runner).__name__}")
    update = _ppo.accelerate(runner.alg, bfloat16=bfloat16)
    if isinstance(runner.learn, Learning):
        if not collection:
            raise ValueError("this runner's collection is already accelerated")
        return
    if not (update and collection and isinstance(runner.env, VecEnv)):
        return
    if getattr(runner.learn, "__func__", None) is not OnPolicyRunner.learn:
        reason = "the runner has a `learn` of its own"
    elif runner.alg.storage.actions.device != torch.device(runner.env.device):
        reason = "the worlds and the networks are on different devices"
    else:
        runner.learn = Learning(runner, update)
        return
    warnings.warn(f"the collection runs without a CUDA graph: {reason}", RuntimeWarning, 2)
