"""Run by `scores.py` in bob.measure's environment: its figures for a dev and an eval file, and their time."""

import json
import statistics
import sys
import time

import bob.measure
from bob.measure.load import split

dev, test = split(sys.argv[1]), split(sys.argv[2])
times = []
for _ in range(4):  # the first round compiles
    start = time.perf_counter()
    eer = bob.measure.eer(*dev)
    bob.measure.det(*dev, 1000)
    epc = bob.measure.epc(*dev, *test, 100)
    times.append(time.perf_counter() - start)
print(json.dumps({"seconds": statistics.median(times[1:]), "eer": eer, "epc": epc[1].tolist()}))
