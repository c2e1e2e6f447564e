"""Shipped runs, on protocols whose pictures are not shipped. `benchmarks/ship_runs.py` makes them."""

from pathlib import Path

from engine.errors import InputError
from engine.evaluation.results.saved_runs import SUFFIX
from engine.files.locations import resources_folder

SHIPPED_RUNS = {"muct-pose": "one room, from the side", "cfp-days": "celebrities on different days"}
"""A short description of each run, by the name of its protocol."""


def shipped_run(name: str) -> Path:
    if name not in SHIPPED_RUNS:
        raise InputError(f"No run called {name!r} is shipped. Choose from: {', '.join(SHIPPED_RUNS)}.")
    return resources_folder() / "runs" / f"{name}{SUFFIX}"
