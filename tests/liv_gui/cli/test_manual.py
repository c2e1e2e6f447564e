"""The manual's way from two score files to a paper, word for word."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from liv_gui.cli.main import main
from tests.score_files import write_two_systems

PAGE = (Path(__file__).parents[3] / "docs" / "scores.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_two_systems(tmp_path)
    assert [main(shlex.split(block.replace("\\\n", ""))[1:]) for block in blocks("sh")] == [0] * 4


def test_it_gives_a_det_and_a_table_in_which_fusion_wins(followed):
    assert b"/MediaBox [ 0 0 252 208.8 ]" in Path("det.pdf").read_bytes()
    rows = [line.split(" & ") for line in Path("table.tex").read_text(encoding="utf-8").splitlines()]
    eers = {row[0]: row[1] for row in rows if len(row) > 1}
    assert list(eers) == ["System", "Ours", "Theirs", "Fused"]
    assert float(eers["Fused"]) < min(float(eers["Ours"]), float(eers["Theirs"]))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, as from texlive-latex-base")
@pytest.mark.parametrize("tables", ["", "--compact", "--by gender --fmr 0.001"])
def test_its_paper_compiles_and_so_do_awkward_names_and_the_full_tables(followed, tables):
    if tables:
        files = ["ours-dev.csv", "ours-eval.csv", "theirs-dev.txt", "theirs-eval.txt"]
        names = ["--label", r"Zoë's #1 <a>_b & 5% \x", "--label", "[*]~^|$--{}"]
        assert main(["metrics", *files, *names, *tables.split(), "--out", "table.tex"]) == 0
    Path("paper.tex").write_text(blocks("latex")[0])
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper"]
    log = subprocess.run(command, capture_output=True, errors="replace", check=False).stdout
    assert "Output written on paper.pdf" in log and (tables or "Overfull" not in log), log
