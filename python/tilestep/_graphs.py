"""Capturing a function of fixed tensors as a CUDA graph, and replaying it."""

import contextlib
import functools
import gc
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, TypeVar

import torch

from tilestep._tracing import Calls, Trace
from tilestep.sim import Sim

Result = TypeVar("Result")
_TRACED_CALLS = 2


class Pool:
    """Memory for graphs to share. What one returns lasts only until any of them is replayed."""

    def __init__(self) -> None:
        self.graphs: list[torch.cuda.CUDAGraph] = []  # PyTorch ends a pool with its last graph

    @functools.cached_property
    def handle(self) -> object:
        return torch.cuda.graph_pool_handle()


class Graph(Generic[Result]):
    """Stands for `function`: each call does its work exactly once, so no warm-up leaves a trace.

    The first call lets lazy state come into being. The next two are traced. If they hold no
    obstacle and are alike, the fourth is captured, and later ones replay it and return the same
    object. Otherwise `obstacles` says why not, and the function goes on being called, as it also
    does on a CPU. `sims` are those that it steps. No call waits for their own kernels to compile:
    the graph holds the built-in ones until then, and is captured again.
    """

    def __init__(
        self,
        function: Callable[[], Result],
        device: object,
        *,
        name: str,
        sims: Iterable[Sim] = (),
        pool: Pool | None = None,
        warn: bool = True,
    ) -> None:
        self.name = name
        self.obstacles: list[str] = []
        self._function, self._device = function, torch.device(device)
        self._sims, self._pool, self._warn = list(sims), pool, warn
        self._called = False
        self._traces: list[Trace] = []  # which keep the graph's inputs alive
        self._replay: Callable[[], Result] | None = None
        self._provisional = False  # whether it may hold built-in kernels

    @property
    def captured(self) -> bool:
        return self._replay is not None

    def __call__(self) -> Result:
        if self._replay and (not self._provisional or self._compiling()):
            return self._replay()
        if self.obstacles:
            return self._function()
        if len(self._traces) < _TRACED_CALLS:
            with _aside(self._device):
                return self._warm_up()
        self._provisional = self._compiling()
        result, self._replay = capture(self._rewritten, self._device, self._pool)
        return result

    def refuse(self, obstacles: list[str]) -> None:
        """Never capture the function, for these reasons."""
        if obstacles and not self.obstacles:
            self.obstacles, self._traces, self._replay = obstacles, [], None
            if self._warn:
                message = f"{self.name} runs without a CUDA graph: {'; '.join(obstacles)}"
                warnings.warn(message, RuntimeWarning, stacklevel=2)

    def _compiling(self) -> bool:
        polls = [sim.specialize(wait=False) for sim in self._sims]
        return any(kernels.pending for kernels in polls)

    def _rewritten(self) -> Result:
        with Calls(_without_read_backs):
            return self._function()

    def _warm_up(self) -> Result:
        if not self._called:
            self._called = True
            return self._rewritten()
        with Trace() as trace:
            result = self._rewritten()
        changes = [change for earlier in self._traces if (change := trace.difference(earlier))]
        self._traces.append(trace)
        self.refuse(trace.obstacles or changes)
        return result


def _without_read_backs(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """torch.normal checks on the host that no deviation is negative. This draws the same bits."""
    if function is torch.normal and not kwargs and all(map(torch.is_tensor, args)):
        mean, deviation = args
        noise = mean.new_empty(torch.broadcast_shapes(mean.shape, deviation.shape)).normal_()
        return noise.mul_(deviation.detach()).add_(mean.detach())
    return function(*args, **kwargs)


@functools.cache
def _stream(device: torch.device, purpose: str) -> torch.cuda.Stream:
    """The same for warm-ups and captures: autograd and cuBLAS remember the stream they met."""
    return torch.cuda.Stream(device)


@contextlib.contextmanager
def fork(device: torch.device, purpose: str) -> Iterator[contextlib.AbstractContextManager[Any]]:
    """It gives a context whose work runs beside the rest of the block's, and ends with the block.

    Neither side may use a tensor that the other makes or writes. A graph keeps the two branches.
    """
    if device.type != "cuda":
        yield contextlib.nullcontext()
        return
    current, branch = torch.cuda.current_stream(device), _stream(device, purpose)
    branch.wait_stream(current)
    try:
        yield torch.cuda.stream(branch)
    finally:
        current.wait_stream(branch)


@contextlib.contextmanager
def _aside(device: torch.device) -> Iterator[None]:
    """Move to the stream of captures, in order with the current one's work before and after."""
    with fork(device, "capture") as branch, branch:
        yield


@contextlib.contextmanager
def _no_collection() -> Iterator[None]:
    """Collecting an old graph in the middle of a capture would end that capture."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@contextlib.contextmanager
def _own_workspace() -> Iterator[None]:
    """Have cuBLAS take its workspace from the graph's memory, as torch.compile's graphs do.

    Graphs would otherwise share their stream's, which PyTorch frees with the first of them to be
    destroyed (pytorch/pytorch#193402).
    """
    torch._C._cuda_clearCublasWorkspaces()
    try:
        yield
    finally:
        torch._C._cuda_clearCublasWorkspaces()


def capture(
    function: Callable[[], Result], device: torch.device, pool: Pool | None = None
) -> tuple[Result, Callable[[], Result]]:
    """Do the work of one call, with no checks. It returns the result, and a way to do it again."""
    if device.type != "cuda":
        return function(), function
    inference, grad = torch.is_inference_mode_enabled(), torch.is_grad_enabled()
    # A capture makes tensors for the generator that all later graphs write, in whatever mode.
    with torch.cuda.device(device), torch.inference_mode(False), _no_collection():
        graph = torch.cuda.CUDAGraph()
        options = {"pool": pool and pool.handle, "stream": _stream(device, "capture")}
        with (
            _own_workspace(),
            # The threads of NCCL and of other Sims may call CUDA meanwhile.
            torch.cuda.graph(graph, **options, capture_error_mode="thread_local"),
            torch.inference_mode(inference),
            torch.set_grad_enabled(grad),
        ):
            result = function()
    if pool:
        pool.graphs.append(graph)

    def replay() -> Result:
        graph.replay()
        return result

    return replay(), replay
