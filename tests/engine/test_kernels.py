import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import engine

CALLEE = """
from engine.kernels import kernel

SHIFT = {shift}

@kernel
def scaled(value):
    return {factor} * value
"""
CALLER = """
import json, sys
import numpy as np
from callee import SHIFT, scaled
from engine.kernels import kernel

@kernel
def total(values):
    result = np.empty(1)
    result[0] = scaled(values.sum()) + SHIFT
    return result

results = [total(np.arange(4, dtype=kind))[0] for kind in sys.argv[1:]]
print(json.dumps([results, len(total.stats.cache_misses), "scipy.linalg" in sys.modules]))
"""


@pytest.fixture
def run(tmp_path):
    """The results of a new process, how many kernels it compiled, and whether it loaded SciPy's BLAS."""
    (tmp_path / "caller.py").write_text(CALLER)

    def run(factor=2, shift=1, kinds=("f8",)):
        (tmp_path / "callee.py").write_text(CALLEE.format(factor=factor, shift=shift))
        os.utime(tmp_path / "callee.py", (0, 0))  # so that only its text tells of a change
        root = str(Path(engine.__file__).parents[1])
        environment = {**os.environ, "PYTHONPATH": root, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", tmp_path / "caller.py", *kinds]
        return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)

    return run


def test_a_cached_kernel_runs_without_the_compiler_until_its_callee_or_constant_changes(run):
    assert run()[:2] == [[13], 1]
    assert run() == [[13], 0, False]
    assert run(factor=3)[:2] == [[19], 1]
    assert run(factor=3, shift=2)[:2] == [[20], 1]


def test_damaged_or_exchanged_files_are_compiled_again(run, tmp_path):
    kinds = "f8", "i2"
    run(kinds=kinds)
    first, second = tmp_path.glob("cache/*/*total*")
    content = first.read_bytes()
    second.write_bytes(content)
    first.write_bytes(content[:2000] + bytes([content[2000] ^ 1]) + content[2001:])
    assert run(kinds=kinds)[:2] == [[13, 13], 2]
    first.unlink()
    first.mkdir()  # it can be neither read nor written
    assert run(kinds=kinds)[:2] == [[13, 13], 1]
