import base64
import csv
import json
import os
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

from engine.errors import InputError
from engine.evaluation.results.analysis import analyse
from engine.evaluation.results.comparison import Comparison
from engine.evaluation.results.result import Result
from engine.files.scores.score_set import ScoreSet
from liv_gui.cli.main import main
from liv_gui.cli.plot import PLOT_KINDS
from liv_gui.reports.plots import KINDS, strokes_of

HOSTILE = r"=<b>$\x_{1}$ & 5%"


@pytest.fixture
def files(tmp_path):
    (tmp_path / "dev.txt").write_text("-1 0\n-1 1\n-1 2\n-1 4\n1 3\n1 5\n1 6\n1 7\n1 nan\n-1 nan\n")
    (tmp_path / "eval.txt").write_text("-1 0\n-1 3.5\n1 5\n1 6\n")
    return [str(tmp_path / name) for name in ("dev.txt", "eval.txt")]


def run(capsys, *arguments):
    assert main([str(argument) for argument in arguments]) == 0
    return capsys.readouterr()


def test_metrics_takes_its_threshold_from_dev(capsys, files):
    result = json.loads(run(capsys, "metrics", *files, "--json").out)
    assert result["threshold"] == 3.5
    assert [result["dev"][key] for key in ("fmr", "fnmr", "hter", "eer", "fta")] == [0.25] * 4 + [0.2]
    assert [result["eval"][key] for key in ("fmr", "fnmr", "hter", "eer", "min_cllr")] == [0.5, 0, 0.25, 0, 0]
    assert "25.00% (1/4)" in run(capsys, "metrics", files[0]).out
    assert json.loads(run(capsys, "metrics", *files, "--threshold", "-1", "--json").out)["eval"]["fmr"] == 1


def test_ranks_need_only_labels_templates_and_probes(capsys, tmp_path):
    rows = "1,a,x,3\n-1,b,x,0\n1,b,y,1\n-1,a,y,2\n1,a,z,nan\n-1,b,z,nan\n"
    (tmp_path / "s.csv").write_text(f"label,model,probe,score\n{rows}")
    dev = json.loads(run(capsys, "metrics", tmp_path / "s.csv", "--json").out)["dev"]
    assert (dev["rank_1"], dev["ranked_probes"], dev["unranked_probes"]) == (0.5, 2, 1)


def test_printed_histograms_give_each_scale_its_own_chart_and_threshold():
    scales = {"small": 1, "large": 1000}
    results = [Result(name, {"dev": ScoreSet.of([0, k], [3 * k, 4 * k])}) for name, k in scales.items()]
    comparison = Comparison.of([analyse(result) for result in results])
    charts = KINDS["hist"].charts(comparison, strokes_of(comparison))
    assert [(chart.x.high, chart.marks(comparison).rules[0].x) for chart in charts] == [(4, 2), (4000, 2000)]


def test_distances_get_a_warning_and_a_switch(capsys, tmp_path):
    (tmp_path / "near").write_text("0.1\n0.2\n")
    (tmp_path / "far").write_text("0.8\n0.9\n")
    command = ("metrics", "--pair", tmp_path / "near", tmp_path / "far", "--json")
    assert "--distances" in run(capsys, *command).err
    flipped = run(capsys, *command, "--distances")
    assert json.loads(flipped.out)["dev"]["eer"] == 0 and "Warning" not in flipped.err


def test_unusable_input_gives_status_1_and_a_cause(capsys, files, tmp_path):
    assert main(["metrics", str(tmp_path / "none.txt")]) == 1
    assert main(["plot", "cmc", files[0], "--out", str(tmp_path / "a.pdf")]) == 1
    assert main(["plot", "det", files[0], "--out", str(tmp_path / "a.doc")]) == 1
    assert re.search(r"none\.txt.*A CMC needs.*\.pdf, \.svg or \.png", capsys.readouterr().err, re.DOTALL)


def test_plot_needs_neither_a_display_nor_qt(files, tmp_path):
    script = "import sys; from liv_gui.cli.main import main; sys.exit(main() or 'PySide6' in sys.modules)"
    environment = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "QT_QPA_PLATFORM")}
    command = ["plot", "epc", *files, *files, "--out", tmp_path / "epc.pdf"]
    subprocess.run([sys.executable, "-c", script, *command], check=True, env=environment)
    content = (tmp_path / "epc.pdf").read_bytes()
    assert content.startswith(b"%PDF") and b"/Subtype /Image" not in content and b"/Type3" not in content


def test_names_stay_text_in_every_export(capsys, files, tmp_path):
    for name in ("t.csv", "t.tex", "t.html"):
        run(capsys, "metrics", *files, "--label", HOSTILE, "--threshold=-1", "--out", tmp_path / name)
    assert next(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))["system"] == f"'{HOSTILE}"
    latex = r"=\textless{}b\textgreater{}\$\textbackslash{}x\_\{1\}\$ \& 5\% & dev & $-$1 &"
    assert latex in (tmp_path / "t.tex").read_text(encoding="utf-8")
    texts, sources, parser = [], [], HTMLParser()
    parser.handle_data = texts.append
    parser.handle_starttag = lambda tag, attributes: sources.extend(
        v for k, v in attributes if k in ("src", "href")
    )
    parser.feed((tmp_path / "t.html").read_text(encoding="utf-8"))
    assert HOSTILE in texts and len(sources) == 6
    for source in sources:
        figure = ElementTree.fromstring(base64.b64decode(source.removeprefix("data:image/svg+xml;base64,")))
        assert HOSTILE in figure.itertext()


@pytest.mark.parametrize(
    ("impostor", "genuine"),
    [
        ([0, 1], [5, 6]),
        ([2, 2], [2, 2]),
        (range(50), range(50)),
        ([-np.inf, 0], [1, np.inf]),
        ([5, 6], [0, 1]),
    ],
)
def test_awkward_scores_give_visible_curves(impostor, genuine):
    comparison = Comparison.of([analyse(Result("a", {"dev": ScoreSet.of(impostor, genuine)}))])
    assert tuple(KINDS) == PLOT_KINDS
    for key, kind in KINDS.items():
        if key in ("cmc", "dir", "discard", "iapmr", "sweep"):
            with pytest.raises(InputError):
                kind.charts(comparison, strokes_of(comparison))
            continue
        (chart,) = kind.charts(comparison, strokes_of(comparison))
        (curve,) = [curve for curve in chart.curves if curve.label]
        steps = np.linspace(0, len(curve.x) - 1, 500)
        x, y = (np.interp(steps, np.arange(len(values)), values) for values in (curve.x, curve.y))
        (left, right), (bottom, top) = chart.x.padded, chart.y.padded
        assert np.isfinite([*x, *y, left, right, bottom, top]).all()
        inside = ((left < x) & (x < right) & (bottom < y) & (y < top)).mean()
        assert inside > (0.3 if key != "bayes" else 0.1), key  # which is computed far beyond its axis


def test_evaluate_writes_scores_that_the_other_commands_read(capsys, att_faces, tmp_path):
    for person in range(1, 13):
        surplus = shutil.ignore_patterns("[5-9].pgm", "10.pgm")
        shutil.copytree(att_faces / f"s{person}", tmp_path / "faces" / f"s{person}", ignore=surplus)
    out, options = tmp_path / "out", ("--system", "eigenfaces", "--aligned", "--train", "--no-report")
    assert "dev: 3 people" in run(capsys, "evaluate", tmp_path / "faces", "--check").out
    command = ("evaluate", tmp_path / "faces", *options, "--out", out, "--json")
    assert json.loads(run(capsys, *command, "--check").out)["dev"] == {"impostors": 12, "genuines": 6}
    assert main([*map(str, command), "--by", "light"]) == 1
    assert "no column 'light'" in capsys.readouterr().err and not out.exists()
    result = json.loads(run(capsys, *command, "--bootstrap", "--by", "subject_id").out)
    assert result["systems"][0]["eval"]["eer"] < 0.25 and len(result["by-subject_id"]) == 3
    scores = [out / "eigenfaces" / f"scores-{group}.csv" for group in ("dev", "eval")]
    for source in (scores, [out]):
        again = json.loads(run(capsys, "metrics", *source, "--json").out)
        assert (again["system"], again["eval"]) == ("eigenfaces", result["systems"][0]["eval"])
    run(capsys, "plot", "cmc", out, "--out", tmp_path / "cmc.png")
    assert (tmp_path / "cmc.png").read_bytes().startswith(b"\x89PNG")
    (out / "gmm").mkdir()
    (out / "gmm" / "scores-dev.csv").write_bytes(scores[0].read_bytes())
    assert "gmm is left from an earlier run" in run(capsys, *command, "--dev-only").err
    assert [path.exists() for path in (*scores, out / "gmm" / "scores-dev.csv")] == [True, False, True]
