"""The owner of a ts_batch: its lifetime, its lock, its memory and the checks on what enters it."""

import ctypes
import itertools
import math
import os
import re
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager

import numpy as np

from tilestep import _c, _checks, _dlpack, _fallback, _streams
from tilestep._lifetimes import free_with, loans
from tilestep._model import Model

_MODES = ("deterministic", "fast")  # ts_mode
_SCALARS = {"time", "ncon", "nefc", "solver_niter"}  # and the reports: [worlds], not [worlds, 1]


def _parse_device(device: object) -> tuple[int, int]:
    found = re.fullmatch(r"auto|cpu|cuda(?::([0-9]{1,4}))?", str(device))
    if not found:
        raise ValueError(f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N', not {device!r}")
    if found[0] == "cpu":
        return _c.CPU, 0
    torch_cuda = _streams.active_torch_cuda()
    gpu = int(found[1]) if found[1] else torch_cuda.current_device() if torch_cuda else 0
    return _c.AUTO if found[0] == "auto" else _c.CUDA, gpu


class Allocation:
    """Stands for memory that is released when nothing refers to this."""


class Batch:
    def __init__(
        self, model: Model, worlds: int, device: object, threads: int, mode: str = "deterministic"
    ) -> None:
        if mode not in _MODES:
            raise ValueError(f"mode must be {_MODES[0]!r} or {_MODES[1]!r}, not {mode!r}")
        self.worlds = _checks.integer("worlds", worlds, least=1)
        backend, gpu = _parse_device(device)
        threads = _checks.integer("threads", threads, most=_c.MAX_THREADS)
        options = _c.BatchOptions(self.worlds, backend, _MODES.index(mode), threads, gpu)
        self.handle = handle = ctypes.c_void_p()
        loans().collect()
        _c.batch_create(model.handle, options, handle)
        free_with(self, lambda: _c.library.ts_batch_free(handle), model)
        self.model = model
        self.gpu = gpu if _c.library.ts_batch_backend(handle) == _c.CUDA else None
        self.device = _dlpack.CPU if self.gpu is None else (_dlpack.CUDA, self.gpu)
        self._order = None if self.gpu is None else _streams.Order(self.gpu)
        self._lock = threading.RLock()
        self._process = os.getpid()
        self.kernel_facts: _c.KernelFacts = _c.library.ts_batch_kernels(handle).contents
        self._warned = False
        if backend == _c.AUTO and self.gpu is None and _fallback.gpu_is_present():
            _fallback.warn(_fallback.why_unusable(gpu), stacklevel=3)

    @property
    def turn(self) -> AbstractContextManager[object]:
        """Hold it for every C call: a batch belongs to one thread at a time."""
        if os.getpid() != self._process:
            raise RuntimeError("a Sim does not survive a fork; create it in the child process")
        return self._lock

    def call(
        self,
        function: Callable[..., None],
        *arguments: object,
        stream: object,
        arrays: Iterable[_dlpack.Memory | None] = (),
    ) -> None:
        """Queue work behind that of the earlier calls. The `arrays` that it uses outlive it."""
        queue = _streams.stream_handle(stream, self.gpu)
        with self.turn:
            if self._order is None:
                return function(self.handle, *arguments, queue)
            self._order.before(queue)
            try:
                function(self.handle, *arguments, queue)
            finally:
                # Freeing our own memory waits for the GPU.
                owners = [a.owner for a in arrays if a and not isinstance(a.owner, _OURS)]
                if owners:
                    loans().keep(owners, self.device[1], queue)
                self._order.after(queue)

    def hand_over(self, stream: int) -> None:
        """Make a CUDA stream wait for the calls so far, and for writes on the current stream."""
        if self._order:
            with self.turn:
                self._order.before(stream)
            _streams.follow_current(self.device[1], stream)

    def warn_once(self) -> None:
        """Pass on the first trouble with specialised kernels, in the name of the user's call."""
        if not self._warned and (trouble := self.kernel_facts.warning):
            self._warned = True
            warnings.warn(trouble.decode(errors="replace"), RuntimeWarning, stacklevel=3)

    def call_masked(
        self,
        function: Callable[..., None],
        *arguments: object,
        mask: object,
        stream: object,
        arrays: Iterable[_dlpack.Memory | None] = (),
    ) -> None:
        marks = self.mask(mask, stream)
        address = marks and marks.address
        self.call(function, *arguments, address, stream=stream, arrays=(marks, *arrays))

    def mask(self, mask: object, stream: object) -> _dlpack.Memory | None:
        """Give the result to `call`, among its `arrays`."""
        if mask is None:
            return None
        return self._borrow("mask", mask, ("bool", "uint8"), (self.worlds,), stream)

    def output(
        self, name: str, array: object, shape: tuple[int, ...], stream: object
    ) -> _dlpack.Memory:
        """The caller's array of floats for a call to fill. It goes among its `arrays` too."""
        memory = self._borrow(name, array, ("float32",), shape, stream)
        if not memory.writable:
            raise ValueError(f"{name} is read-only")
        if memory.address % 4:
            raise ValueError(f"{name} must be aligned to 4 bytes")
        return memory

    def input(
        self, name: str, array: object, dtype: str, shape: tuple[int | None, ...], stream: object
    ) -> _dlpack.Memory:
        """The same for one that a call reads. None in `shape` stands for any length."""
        memory = self._borrow(name, array, (dtype,), shape, stream)
        if memory.address % 4:
            raise ValueError(f"{name} must be aligned to 4 bytes")
        return memory

    def _borrow(
        self,
        name: str,
        array: object,
        dtypes: tuple[str, ...],
        shape: tuple[int | None, ...],
        stream: object,
    ) -> _dlpack.Memory:
        memory = _dlpack.borrow(name, array, _streams.stream_handle(stream, self.gpu), self.device)
        if memory.dtype not in dtypes:
            raise TypeError(f"{name} must be of {' or '.join(dtypes)}, not {memory.dtype}")
        if len(memory.shape) == len(shape):
            shape = tuple(memory.shape[i] if n is None else n for i, n in enumerate(shape))
        if memory.shape != shape:
            raise ValueError(f"{name} must have the shape {shape}, not {memory.shape}")
        if memory.device != self.device:
            there, here = _dlpack.device_name(memory.device), _dlpack.device_name(self.device)
            raise ValueError(f"{name} is on {there}, but the Sim is on {here}")
        if not memory.contiguous:
            raise ValueError(f"{name} must be contiguous")
        if not memory.address and 0 not in shape:
            raise ValueError(f"{name} has no memory")
        return memory

    def allocate(self, dtype: str, shape: tuple[int, ...]) -> _dlpack.Memory:
        """Memory that is not cleared."""
        owner, address, handle = Allocation(), ctypes.c_void_p(), self.handle
        size = max(math.prod(shape), 1) * np.dtype(dtype).itemsize
        with self.turn:
            _c.batch_allocate(handle, size, address)
        free_with(owner, lambda: _c.library.ts_batch_release(handle, address), self)
        return self.memory(owner, address.value or 0, dtype, shape)

    def set_outputs(self, names: list[str]) -> None:
        encoded = map(_checks.c_string, names)
        with self.turn:
            _c.set_outputs(self.handle, (ctypes.c_char_p * (len(names) + 1))(*encoded))

    def fields(self) -> Iterator[tuple[str, int, _dlpack.Memory]]:
        """Each field's name, role and memory, in the library's order."""
        field = _c.Field()
        for index in itertools.count():
            if not _c.library.ts_batch_field_at(self.handle, index, field):
                return
            name = field.name.decode()
            shape: tuple[int, ...] = (self.worlds, field.count, field.width)
            if field.width == 1:
                shape = shape[:1] if name in _SCALARS or field.role == _c.REPORT else shape[:2]
            dtype = _c.DTYPES[field.type]
            yield name, field.role, self.memory(self, field.data or 0, dtype, shape)

    def memory(
        self, owner: object, address: int, dtype: str, shape: tuple[int, ...]
    ) -> _dlpack.Memory:
        return _dlpack.Memory(owner, address, self.device, dtype, shape, _dlpack.row_major(shape))


_OURS = Batch, Allocation
