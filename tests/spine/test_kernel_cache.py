import os
import subprocess
import sys
from pathlib import Path

from run_helpers import ROOT

PROGRAM = """
from rlox.jit import kernel
from helper import step

def make(step):
    def total(x):
        return step(x)
    return kernel(total)

print(make(step)(1))
"""


def run(cache="cache"):
    env = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"}
    result = subprocess.run(
        [sys.executable, "program.py"], env=env, capture_output=True, text=True, check=True
    )
    assert ("Set NUMBA_CACHE_DIR" in result.stderr) == (cache != "cache")
    return int(result.stdout), "Compiling" in result.stderr


def write_helper(increment):
    Path("helper.py").write_text(
        f"from rlox.jit import inlined\n@inlined\ndef step(x): return x + {increment}"
    )


def test_the_cache_is_used_and_survives_edits_damage_and_a_folder_that_cannot_be_made():
    Path("program.py").write_text(PROGRAM)
    write_helper(1)
    assert [run(), run()] == [(2, True), (2, False)]
    write_helper(2)
    assert run() == (3, True)
    for entry in Path("cache/kernels").iterdir():
        entry.write_bytes(entry.read_bytes()[:-50])
    assert [run(), run()] == [(3, True), (3, False)]
    assert run("program.py/cache") == (3, True)
