"""What the benchmarks share: timing, and results as a table or as JSON."""

import argparse
import json
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Result:
    what: str
    value: float
    unit: str
    peer: str = ""
    peer_value: float | None = None

    @property
    def ratio(self) -> float | None:
        """Our figure over the peer's."""
        return self.value / self.peer_value if self.peer_value else None


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    return parser


def median_seconds(work: Callable[[], object], repeats: int = 20) -> float:
    """The median wall-clock time of `work`, after one call that warms it up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def show(results: Sequence[Result], as_json: bool) -> None:
    if as_json:
        print(json.dumps([{**asdict(result), "ratio": result.ratio} for result in results], indent=1))
        return
    width = max(len(result.what) for result in results)
    for result in results:
        line = f"{result.what:<{width}}  {result.value:>9.4g} {result.unit:<8}"
        if result.peer_value is not None:
            line += f"  {result.peer}: {result.peer_value:.4g}"
        if result.ratio is not None:
            line += f" (ratio {result.ratio:.3g})"
        print(line.rstrip())
