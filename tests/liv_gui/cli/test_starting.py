import subprocess
import sys

CLAIM = """
import sys
from liv_gui.cli.main import main

assert main(["verify", "Ann", sys.argv[1]]) == 0
slow = {"PySide6", "av", "pyarrow", "scipy.linalg", "scipy.sparse", "scipy.special", "numba.np.linalg"}
print(sorted(slow & set(sys.modules)))
"""


def test_a_claim_on_a_photograph_loads_only_what_it_needs(att_faces):
    def run(*words):
        return subprocess.run([sys.executable, *words], stdout=subprocess.PIPE, text=True, check=True).stdout

    run("-m", "liv_gui", "enroll", "Ann", att_faces / "s3" / "1.pgm")
    run("-c", CLAIM, att_faces / "s3" / "2.pgm")  # it may have to compile
    assert run("-c", CLAIM, att_faces / "s3" / "2.pgm").splitlines()[-1] == "[]"
