"""Lending memory to array libraries, and borrowing theirs, through DLPack."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

import tilestep._native as _native

Device = tuple[int, int]  # DLPack's kind of device, and its index
HOST, CUDA = 1, 2
CPU: Device = (HOST, 0)
_CODES = {"i": 0, "u": 1, "f": 2, "b": 6}
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_LEGACY_DEFAULT_STREAM = 1  # DLPack's name for stream 0


def device_name(device: Device) -> str:
    kind, index = device
    return {HOST: "cpu", CUDA: f"cuda:{index}"}.get(kind, f"DLPack device {kind}")


def row_major(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The strides of a contiguous array, in elements."""
    strides = [1] * len(shape)
    for axis in range(len(shape) - 1, 0, -1):
        strides[axis - 1] = strides[axis] * shape[axis]
    return tuple(strides)


@dataclass(slots=True)
class Memory:
    """An array on some device. It is valid as long as `owner` lives."""

    owner: object
    address: int
    device: Device
    dtype: str  # "float32", "bool" and so on
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in elements
    writable: bool = True

    @property
    def contiguous(self) -> bool:
        axes = zip(self.shape, self.strides, row_major(self.shape), strict=True)
        return 0 in self.shape or all(size == 1 or have == want for size, have, want in axes)


def lend(memory: Memory, max_version: tuple[int, int] | None) -> object:
    """A capsule for `__dlpack__` to return. Its consumer keeps the owner alive."""
    dtype = np.dtype(memory.dtype)
    element = _CODES[dtype.kind], 8 * dtype.itemsize
    versioned = max_version is not None and max_version[0] >= 1
    return _native.lend(
        memory.owner,
        memory.address,
        memory.device,
        element,
        memory.shape,
        memory.strides,
        versioned,
    )


def borrow(name: str, array: Any, stream: int) -> Memory:
    """The memory of any DLPack array, made ready for work on that CUDA stream."""
    if _is_plain_tensor(array):
        return _borrow_tensor(array)
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"{name} must be an array that has __dlpack__, not {type(array).__name__}")
    on_gpu = array.__dlpack_device__()[0] == CUDA
    options = {"stream": stream or _LEGACY_DEFAULT_STREAM} if on_gpu else {}
    try:
        try:
            capsule = array.__dlpack__(max_version=(1, 0), **options)
        except TypeError:
            capsule = array.__dlpack__(**options)
    except BufferError as failure:
        raise TypeError(f"{name} cannot be shared through DLPack: {failure}") from None
    address, device, (code, bits, lanes), shape, strides, read_only = _native.describe(capsule)
    dtype = "bool" if (code, bits) == (6, 8) else f"{_KINDS.get(code, 'opaque')}{bits}"
    dtype += f"x{lanes}" if lanes != 1 else ""
    return Memory(
        capsule, address, device, dtype, shape, strides or row_major(shape), not read_only
    )


def _is_plain_tensor(array: Any) -> bool:
    torch = sys.modules.get("torch")
    if torch is None or type(array) is not torch.Tensor or array.requires_grad:
        return False
    return array.layout is torch.strided and (array.is_cuda or array.is_cpu) and not array.is_neg()


def _borrow_tensor(tensor: Any) -> Memory:
    """Quicker than DLPack, and with no event between streams to upset a graph capture."""
    device = (CUDA, tensor.get_device()) if tensor.is_cuda else CPU
    dtype = str(tensor.dtype).removeprefix("torch.")
    return Memory(tensor, tensor.data_ptr(), device, dtype, tuple(tensor.shape), tensor.stride())
