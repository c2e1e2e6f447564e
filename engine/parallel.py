"""Mapping a function over items on a pool of threads. Kernels and BLAS release the GIL, so all cores work."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from engine.errors import InputError
from engine.progress import Progress, ProgressStep

Item = TypeVar("Item")
Result = TypeVar("Result")


def worker_count() -> int:
    """`LIV_WORKERS`, or else the number of cores, up to 16."""
    wanted = os.environ.get("LIV_WORKERS", "").strip()
    if wanted and not (wanted.isdecimal() and int(wanted) > 0):
        raise InputError(f"LIV_WORKERS is {wanted!r}. Set it to a number from 1 up, or unset it.")
    return int(wanted) if wanted else min(os.cpu_count() or 1, 16)


def map_on_cores(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map in parallel without progress or cancellation, for short work."""
    if worker_count() == 1:
        return list(map(work, items))
    with ThreadPoolExecutor(worker_count(), "work") as pool:
        return list(pool.map(work, items))


def map_in_order(
    work: Callable[[Item], Result], items: Sequence[Item], stage: str, progress: Progress
) -> list[Result]:
    """Map in parallel, and report progress on the calling thread. Cancelling waits only for running items."""
    workers = worker_count()
    results: list[Result] = []
    waiting: deque[Future[Result]] = deque()
    progress(ProgressStep(stage, 0, len(items)))
    with threadpool_limits(1), ThreadPoolExecutor(workers, "evaluation") as pool:
        try:
            while len(results) < len(items):
                queued = len(results) + len(waiting)
                waiting.extend(pool.submit(work, item) for item in items[queued : len(results) + 4 * workers])
                results.append(waiting.popleft().result())
                progress(ProgressStep(stage, len(results), len(items)))
        finally:
            pool.shutdown(cancel_futures=True)
    return results
