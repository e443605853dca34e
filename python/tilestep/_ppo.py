"""The update of rsl_rl's PPO as CUDA graphs, on the algorithm's own networks and optimiser.

A mini-batch replays two graphs: one finds the gradient, and one takes the step. Drawing the batch
and averaging over ranks stay outside them. Neither waits for the GPU, and so any backend of
torch.distributed will do.
"""

import contextlib
import functools
import importlib.metadata
import warnings
from collections.abc import Iterator
from typing import Any

import torch
from rsl_rl.algorithms import PPO
from tensordict import TensorDict
from torch.optim.adam import adam
from torch.optim.adamw import adamw

from tilestep._graphs import Graph, Pool, fork
from tilestep._layers import with_fast_layers
from tilestep._tracing import Calls

RELEASE = tuple(map(int, importlib.metadata.version("rsl-rl-lib").split(".")[:2]))
_STEPS = {torch.optim.Adam: adam, torch.optim.AdamW: adamw}
_LOSSES = "value", "surrogate", "entropy"
_SETTINGS = (
    "clip_param",
    "desired_kl",
    "entropy_coef",
    "gamma",
    "lam",
    "max_grad_norm",
    "normalize_advantage_per_mini_batch",
    "schedule",
    "use_clipped_value_loss",
    "value_loss_coef",
)

# rsl_rl's adaptive schedule: the rate moves by a factor when the KL divergence leaves a band.
_KL_BAND, _RATE_FACTOR, _LEAST_RATE, _MOST_RATE = 2.0, 1.5, 1e-5, 1e-2


def _unsupported(alg: Any) -> str | None:
    if not (5, 4) <= RELEASE < (7, 0):
        return f"rsl_rl {RELEASE[0]}.{RELEASE[1]}"
    if getattr(alg.update, "__func__", None) is not PPO.update:
        return f"the update of {type(alg).__name__}, which is not PPO's own"
    parameters = alg.optimizer.param_groups[0]["params"]
    features = {
        "recurrent networks": alg.actor.is_recurrent or alg.critic.is_recurrent,
        "random network distillation": alg.rnd,
        "symmetry": alg.symmetry,
        "torch_compile_mode": alg.actor is not alg.get_policy(),
        f"the optimiser {type(alg.optimizer).__name__}": type(alg.optimizer) not in _STEPS,
        "AMSGrad": alg.optimizer.defaults.get("amsgrad"),
        "several parameter groups": len(alg.optimizer.param_groups) > 1,
        "shared encoders before rsl_rl 5.5.2": len(set(parameters)) < len(parameters),
    }
    return ", ".join(name for name, used in features.items() if used) or None


def accelerate(alg: Any, *, bfloat16: bool = False) -> "Update | None":
    """Swap the captured update in. If it cannot be, warn with the reason and change nothing."""
    if not isinstance(alg.update, Update):
        if reason := _unsupported(alg):
            message = f"rsl_rl trains as usual, since the captured update does not support {reason}"
            warnings.warn(message, RuntimeWarning, stacklevel=3)
            return None
        alg.update = Update(alg)
    update: Update = alg.update
    update.bfloat16 = bfloat16
    return update


def _tensors_of(batch: Any) -> list[torch.Tensor]:
    old = batch.values, batch.old_actions_log_prob, *batch.old_distribution_params
    return [*batch.observations.values(), batch.actions, batch.advantages, batch.returns, *old]


def _total(parameter: torch.Tensor, *gradients: torch.Tensor | None) -> torch.Tensor:
    found = [gradient for gradient in gradients if gradient is not None]
    return sum(found[1:], found[0]) if found else torch.zeros_like(parameter)


class Update:
    """Stands for `alg.update`, and takes over `alg.compute_returns`.

    Weights, moments and the learning rate stay where rsl_rl keeps them, so its checkpoints are
    unchanged. When a load moves any of them, or a setting changes, the graphs are made again.
    """

    def __init__(self, alg: PPO) -> None:
        self.bfloat16 = False
        self.deviation = 0.0  # the mean of the policy's, at the last update
        self._alg = alg
        self._modules = [*alg.actor.modules(), *alg.critic.modules()]
        self._stamp: list[object] = []
        self._gradient_graphs: dict[int, tuple[Any, Graph[dict[str, Any]]]] = {}  # by batch size
        self._stock_returns, alg.compute_returns = alg.compute_returns, self._compute_returns
        alg.process_env_step = self._buffers_in_place()(alg.process_env_step)

    @property
    def graphs(self) -> list[Graph[Any]]:
        gradients = [graph for _, graph in self._gradient_graphs.values()]
        return [self._returns_graph, *gradients, self._step_graph] if self._stamp else []

    def __call__(self) -> Any:
        return self.finish(self.launch().tolist())

    def launch(self) -> torch.Tensor:
        """Queue the update without waiting. It returns the numbers to read back for `finish`."""
        alg = self._alg
        self.prepare()
        self._rate.fill_(alg.learning_rate if self._adaptive else self._group["lr"])
        self._losses.zero_()
        for batch in alg.storage.mini_batch_generator(
            alg.num_mini_batches, alg.num_learning_epochs
        ):
            distribution = self._gradient_graph_for(batch)()
            if alg.is_multi_gpu:
                torch.distributed.all_reduce(self._gradient_and_kl)
            self._step_graph()
        vars(alg.actor.distribution).update(distribution)  # the logs read its deviation
        with torch.no_grad():
            if RELEASE >= (5, 5):  # earlier ones do this at each step of the collection
                with self._buffers_in_place():
                    for network in alg.actor, alg.critic:
                        network.update_normalization(alg.storage.observations.flatten(0, 1))
            alg.storage.clear()
            losses = self._losses / (alg.num_mini_batches * alg.num_learning_epochs)
            return torch.cat([losses, self._rate[None], alg.actor.output_std.mean().double()[None]])

    def finish(self, numbers: list[float]) -> Any:
        """Keep the learning rate, and return what this release's `update` does."""
        alg, (*means, rate, self.deviation) = self._alg, numbers
        if self._adaptive:
            alg.learning_rate = self._group["lr"] = rate
        losses = dict(zip(_LOSSES, means, strict=True))
        if RELEASE < (6, 0):
            return losses
        losses["entropy"] *= -1
        return losses, {
            "Optimizer/learning_rate": alg.learning_rate,
            "Model/mean_policy_std": self.deviation,
        }

    def prepare(self) -> list[object]:
        """Start on new graphs if these are stale. What it returns changes when that happens."""
        alg = self._alg
        self._parameters = [p for p in self._group["params"] if p.requires_grad]
        with torch.inference_mode(False):
            states = [self._state_of(parameter) for parameter in self._parameters]
            tensors = [tensor for state in states for tensor in state.values()]
            for network in alg.actor, alg.critic:
                tensors += [*network.parameters(), *network.buffers()]
            stamp = [
                [tensor.data_ptr() for tensor in tensors],
                [getattr(alg, name) for name in _SETTINGS],
                [value for name, value in self._group.items() if name not in ("params", "lr")],
                [module.training for module in self._modules],
                self._mixed_precision,
                id(alg.storage),
            ]
            if stamp != self._stamp:
                self._stamp = stamp
                self._allocate()
        return stamp

    @property
    def _group(self) -> Any:
        return self._alg.optimizer.param_groups[0]

    @property
    def _adaptive(self) -> bool:
        return self._alg.schedule == "adaptive" and self._alg.desired_kl is not None

    @property
    def _mixed_precision(self) -> bool:
        return self.bfloat16 or getattr(self._alg, "use_mixed_precision", False)

    def _state_of(self, parameter: torch.Tensor) -> Any:
        """Adam's, with the count of steps on the device."""
        state = self._alg.optimizer.state[parameter]
        if not state:
            state["step"] = torch.zeros(())
            state["exp_avg"], state["exp_avg_sq"] = (torch.zeros_like(parameter) for _ in range(2))
        state["step"] = state["step"].to(parameter.device, torch.float32)
        return state

    def _allocate(self) -> None:
        alg, device = self._alg, self._parameters[0].device
        self._sizes = [parameter.numel() for parameter in self._parameters]
        self._gradient_and_kl = torch.zeros(sum(self._sizes) + 1, device=device)
        self._losses = torch.zeros(len(_LOSSES), dtype=torch.float64, device=device)
        self._rate = torch.zeros((), dtype=torch.float64, device=device)
        self._last_observations = alg.storage.observations[0].clone()
        self._gradient_graphs = {}
        shared = Pool()  # the step returns nothing, and the advantages are copied out
        self._returns_graph = Graph(self._find_returns, device, name="PPO's returns", pool=shared)
        self._step_graph = Graph(self._take_step, device, name="PPO's step", pool=shared)

    @contextlib.contextmanager
    def _buffers_in_place(self) -> Iterator[None]:
        """Before rsl_rl 6, a normaliser replaces a buffer that the graphs read."""
        before = [(m, *named) for m in self._modules for named in m._buffers.items()]
        yield
        for module, name, buffer in before:
            if (new := getattr(module, name)) is not buffer and buffer is not None:
                setattr(module, name, buffer.copy_(new))

    def _compute_returns(self, observations: TensorDict) -> None:
        self.prepare()
        self._last_observations.update_(observations)
        with torch.no_grad():
            self._alg.storage.advantages = self._returns_graph().clone()

    def _find_returns(self) -> torch.Tensor:
        self._stock_returns(self._last_observations)
        return self._alg.storage.advantages

    def _gradient_graph_for(self, batch: Any) -> Graph[dict[str, Any]]:
        """The first batch of each size becomes a graph's input, and later ones are copied there."""
        size = len(batch.actions)
        if size not in self._gradient_graphs:
            find = functools.partial(self._find_gradient, batch)
            graph = Graph(find, batch.actions.device, name="PPO's gradient")
            self._gradient_graphs[size] = _tensors_of(batch), graph
        inputs, graph = self._gradient_graphs[size]
        torch._foreach_copy_(inputs, _tensors_of(batch))
        return graph

    def _find_gradient(self, batch: Any) -> dict[str, Any]:
        """It returns the attributes of the policy's distribution, which a replay does not set.

        Actor and critic run side by side, so that one's small kernels fill the other's gaps.
        """
        alg, device = self._alg, batch.actions.device
        shared = set(alg.actor.parameters()) & set(alg.critic.parameters())
        with fork(device, "critic") as beside:
            with self._forward_pass(device):
                alg.actor(batch.observations, stochastic_output=True)
                surrogate, entropy = self._surrogate_loss(batch), alg.actor.output_entropy.mean()
                kl = self._divergence(batch) if self._adaptive else surrogate.new_zeros(())
            of_actor = self._gradients(surrogate - alg.entropy_coef * entropy)
            with contextlib.nullcontext() if shared else beside:
                with self._forward_pass(device):
                    value = self._value_loss(batch)
                of_critic = self._gradients(alg.value_loss_coef * value)
        with torch.no_grad():
            gradients = map(_total, self._parameters, of_actor, of_critic)
            torch.cat([x.flatten() for x in (*gradients, kl.float())], out=self._gradient_and_kl)
            self._losses += torch.stack([x.float() for x in (value, surrogate, entropy)])
        return dict(vars(alg.actor.distribution))

    @contextlib.contextmanager
    def _forward_pass(self, device: torch.device) -> Iterator[None]:
        mixed = self._mixed_precision
        autocast = torch.autocast(device.type, torch.bfloat16, mixed, cache_enabled=False)
        with autocast, Calls(with_fast_layers):
            yield

    def _gradients(self, loss: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        if not loss.requires_grad:  # the network is frozen
            return (None,) * len(self._parameters)
        return tuple(torch.autograd.grad(loss, self._parameters, allow_unused=True))

    @torch.no_grad()
    def _divergence(self, batch: Any) -> torch.Tensor:
        actor = self._alg.actor
        old, new = batch.old_distribution_params, actor.output_distribution_params
        return actor.get_kl_divergence(old, new).mean()

    def _surrogate_loss(self, batch: Any) -> torch.Tensor:
        """Equation 7 of Schulman et al., "Proximal Policy Optimization Algorithms", negated."""
        alg, advantages = self._alg, batch.advantages[:, 0]
        if alg.normalize_advantage_per_mini_batch and len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        log_ratio = alg.actor.get_output_log_prob(batch.actions) - batch.old_actions_log_prob[:, 0]
        ratio = log_ratio.exp()
        near = ratio.clamp(1 - alg.clip_param, 1 + alg.clip_param)
        return -torch.minimum(advantages * ratio, advantages * near).mean()

    def _value_loss(self, batch: Any) -> torch.Tensor:
        alg = self._alg
        values = alg.critic(batch.observations)
        errors = (values - batch.returns).square()
        if alg.use_clipped_value_loss:
            near = batch.values + (values - batch.values).clamp(-alg.clip_param, alg.clip_param)
            errors = torch.maximum(errors, (near - batch.returns).square())
        return errors.mean()

    @torch.no_grad()
    def _take_step(self) -> None:
        alg, parameters = self._alg, self._parameters
        if alg.is_multi_gpu:
            self._gradient_and_kl /= alg.gpu_world_size
        *gradients, kl = self._gradient_and_kl.split([*self._sizes, 1])
        if self._adaptive:
            self._adapt_rate(kl[0])
        for parameter, gradient in zip(parameters, gradients, strict=True):
            parameter.grad = gradient.view_as(parameter)
        for network in alg.actor, alg.critic:
            if learning := [x for x in network.parameters() if x.requires_grad]:
                torch.nn.utils.clip_grad_norm_(learning, alg.max_grad_norm)
        states = [alg.optimizer.state[parameter] for parameter in parameters]
        _STEPS[type(alg.optimizer)](
            parameters,
            [parameter.grad for parameter in parameters],
            exp_avgs=[state["exp_avg"] for state in states],
            exp_avg_sqs=[state["exp_avg_sq"] for state in states],
            max_exp_avg_sqs=[],
            state_steps=[state["step"] for state in states],
            fused=True,
            lr=self._rate.float(),
            beta1=self._group["betas"][0],
            beta2=self._group["betas"][1],
            **{name: self._group[name] for name in ("amsgrad", "eps", "maximize", "weight_decay")},
        )

    def _adapt_rate(self, kl: torch.Tensor) -> None:
        rate, wanted = self._rate, self._alg.desired_kl
        lower = (rate / _RATE_FACTOR).clamp(min=_LEAST_RATE)
        higher = (rate * _RATE_FACTOR).clamp(max=_MOST_RATE)
        too_slow = (kl > 0) & (kl < wanted / _KL_BAND)
        rate.copy_(torch.where(kl > wanted * _KL_BAND, lower, torch.where(too_slow, higher, rate)))
