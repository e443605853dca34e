"""The scripts' way of timing a call: the median of three runs after an untimed one."""

import statistics
import time
from collections.abc import Callable


def median_seconds(run: Callable[[], object], prepare: Callable[[], object]) -> float:
    seconds = []
    for _ in range(4):
        prepare()
        start = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])
