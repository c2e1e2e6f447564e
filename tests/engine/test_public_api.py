import re
import shutil
import subprocess
import sys
from pathlib import Path

import engine
from tests.score_files import write_two_systems

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = (DOCS / "api.md").read_text(encoding="utf-8")


def examples(page):
    return re.findall(r"```python\n(.*?)```", page, re.DOTALL)


def test_the_examples_of_the_manual_run(att_faces, tmp_path, monkeypatch):
    for person in ("s3", "s7"):
        shutil.copytree(att_faces / person, tmp_path / person)
    write_two_systems(tmp_path)
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in examples(MANUAL):
        exec(example, names)
    assert {"claim", "answer", "model", "fused", "result"} <= set(names)


def test_the_example_on_the_latent_models_runs():
    (example,) = examples((DOCS / "models.md").read_text(encoding="utf-8"))
    exec(example, names := {})
    assert names["model"].n_features_in_ == 20


def test_every_public_name_exists_and_is_documented():
    for name in engine.__all__:
        assert getattr(engine, name).__name__ == name
        assert f"`{name}`" in MANUAL


def test_the_command_line_loads_neither_qt_nor_numba_to_parse():
    code = (
        "import sys, liv_gui.cli.main as m; m.build_parser(); print({'PySide6', 'numba'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert result.stdout.strip() == "set()"
