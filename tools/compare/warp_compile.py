"""Compile the modules of a MuJoCo Warp step side by side, into Warp's cache.

Warp compiles a module when a step first launches one of its kernels, so a step waits for each in
turn, and one for convex collision takes a minute. A dry run lists them all beforehand.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import warp as wp

THREADS = 8
BLOCK_AND_GRID = 256, 1024  # any will do: no kernel runs

Body = Callable[..., object]  # of a loop or a branch in a graph


def list_modules(step: Callable[[], object]) -> dict[str, tuple[wp.Module, int | None]]:
    """Each module that `step` would load, with its block size, by its name in the cache."""
    modules = {}

    def note(module: wp.Module, device: object = None, block_dim: int | None = None) -> None:
        """Warp skips the launch of a kernel whose module loads as None."""
        modules[module.get_module_identifier(block_dim)] = module, block_dim

    def suggest(kernel: wp.Kernel, device: object = None) -> tuple[int, int]:
        note(kernel.module)
        return BLOCK_AND_GRID

    def loop_once(condition: object, while_body: Body, **arguments: object) -> None:
        while_body(**arguments)

    def take_both(
        condition: object,
        on_true: Body | None = None,
        on_false: Body | None = None,
        **arguments: object,
    ) -> None:
        for branch in filter(None, (on_true, on_false)):
            branch(**arguments)

    with (
        mock.patch.object(wp.Module, "load", note),
        mock.patch.multiple(
            wp, get_suggested_block_size=suggest, capture_while=loop_once, capture_if=take_both
        ),
    ):
        step()
    return modules


def compile_modules(step: Callable[[], object], claims: Path) -> None:
    """Processes that share the folder `claims` compile each module once between them."""
    device = wp.get_device()

    def compile_unclaimed(name: str, module: wp.Module, block_dim: int | None) -> None:
        try:
            (claims / name).touch(exist_ok=False)
        except FileExistsError:
            return
        module.load(device, block_dim)

    with ThreadPoolExecutor(THREADS) as pool:
        modules = list_modules(step).items()
        for future in [pool.submit(compile_unclaimed, name, *rest) for name, rest in modules]:
            future.result()
