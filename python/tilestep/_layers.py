"""A linear layer whose passes over a large batch are all fast matrix products."""

from typing import Any

import torch
from torch.nn.functional import linear, pad

_ALIGNED = 8  # numbers of bfloat16 in 16 bytes; cuBLAS's fast kernels need rows of such pieces


class _Linear(torch.autograd.Function):
    """The bias's gradient is a product with ones. PyTorch's sum of the rows takes longer."""

    @staticmethod
    def forward(
        context: Any, inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor
    ) -> torch.Tensor:
        kind = inputs.device.type
        if torch.is_autocast_enabled(kind):  # one cast serves both passes
            inputs, weight = (x.to(torch.get_autocast_dtype(kind)) for x in (inputs, weight))
        context.save_for_backward(inputs, weight)
        return linear(inputs, weight, bias)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        inputs, weight = context.saved_tensors
        of_inputs = gradient @ weight if context.needs_input_grad[0] else None
        ones = gradient.new_ones(_ALIGNED, len(gradient))
        return of_inputs, gradient.T @ inputs, (ones @ gradient)[0]


def with_fast_layers(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """A handler for `Calls`. It pads a layer's sizes with zeros, which changes only rounding."""
    if function is not linear or [getattr(x, "ndim", None) for x in args] != [2, 2, 1]:
        return function(*args, **kwargs)
    inputs, weight, bias = args
    size = len(bias)
    rows, columns = (-length % _ALIGNED for length in weight.shape)
    if columns:
        inputs = pad(inputs, (0, columns))
    if rows or columns:
        weight, bias = pad(weight, (0, columns, 0, rows)), pad(bias, (0, rows))
    outputs = _Linear.apply(inputs, weight, bias)
    return outputs[:, :size].contiguous() if rows else outputs
