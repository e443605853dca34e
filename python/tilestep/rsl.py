"""rsl_rl's interface to a task."""

from typing import Any

import rsl_rl.env
import torch
from tensordict import TensorDict

from tilestep.env import Env
from tilestep.tasks import Task


class VecEnv(rsl_rl.env.VecEnv):
    """Worlds that restart in the step that ends them. The one observation group is "policy".

    `options` are those of `tilestep.Env`.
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
        return TensorDict({"policy": self.episodes.observe()}, batch_size=[self.num_envs])

    def step(
        self, actions: torch.Tensor
    ) -> tuple[TensorDict, torch.Tensor, torch.Tensor, dict[str, Any]]:
        env = self.episodes
        rewards, terminated, truncated = env.advance(actions)
        log = {f"Task/{name}": x.nanmean() for name, x in env.task.measures(env).items()}
        log["Task/flagged_worlds"] = env.data.status.count_nonzero().float()
        extras = {"time_outs": truncated, "final_obs": self.get_observations(), "log": log}
        ended = terminated | truncated
        env.restart(ended)
        return self.get_observations(), rewards, ended, extras
