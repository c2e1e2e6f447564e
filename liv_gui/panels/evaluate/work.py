"""The Evaluate page's slow work. It runs on a thread or in a child process, and never loads Qt."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from engine.errors import InputError, StorageError
from engine.evaluation.results.analysis import Analysis, analyse
from engine.evaluation.results.comparison import Comparison
from engine.evaluation.results.fused import fuse
from engine.evaluation.results.opening import open_results
from engine.evaluation.results.result import Result
from engine.evaluation.results.saved_runs import (
    SUFFIX,
    export_scores,
    exported_files,
    file_name,
    read_run,
    save_run,
)
from engine.evaluation.results.shipped_runs import shipped_run
from engine.evaluation.running.plan import Plan
from engine.evaluation.running.runner import evaluate
from engine.files.atomic import replacing_folder
from engine.files.attacks import score_set_with_attacks
from engine.files.locations import data_folder
from engine.progress import Progress, ProgressStep
from engine.systems import registry
from liv_gui.reports.compact import compact_table
from liv_gui.reports.report import save_report
from liv_gui.reports.styles import Strokes
from liv_gui.reports.table_formats import save_tables
from liv_gui.reports.tables import group_tables, standard_tables

if TYPE_CHECKING:
    from liv_gui.reports.figures import Drawing

# The default system, the paper's model, and a classic baseline.
_SAMPLE_SYSTEMS = (registry.DEFAULT_SYSTEM, "liv-plda", "fisherfaces")


def runs_folder() -> Path:
    return data_folder() / "runs"


def recent_runs(most: int = 10) -> list[Path]:
    return sorted(runs_folder().glob(f"[!.]*{SUFFIX}"), reverse=True)[:most]


def run(plan: Plan, progress: Progress, *, keep: bool) -> list[Analysis]:
    """Evaluate the plan. If `keep`, save the run, with its pictures' paths, among the recent runs."""
    results = evaluate(plan, progress)
    if not keep:
        return analysed(results, progress)
    database = plan.database.resolve().name if plan.database else "samples"
    try:
        save_run(runs_folder() / f"{datetime.now():%Y-%m-%d %H.%M.%S} {file_name(database)}{SUFFIX}", results)
    except StorageError as error:
        results = [replace(each, notes=(*each.notes, f"The run was not kept. {error}")) for each in results]
    return analysed(results, progress)


def run_samples(progress: Progress, *, keep: bool) -> list[Analysis]:
    available = {listing.name for listing in registry.list_systems() if listing.available}
    return run(Plan(None, tuple(name for name in _SAMPLE_SYSTEMS if name in available)), progress, keep=keep)


def score_named(faces: str, systems: tuple[str, ...], progress: Progress) -> list[Analysis]:
    """Score systems for a lecture, without adding to the recent runs.

    `faces` is "samples", "london" or the name of a shipped run, whose stored scores are read.
    """
    if faces in ("samples", "london"):
        return analysed(
            evaluate(Plan(None if faces == "samples" else Path(faces), systems), progress), progress
        )
    shipped = {result.name: result for result in read_run(shipped_run(faces))}
    if lacking := [name for name in systems if name not in shipped]:
        raise InputError(f"The shipped scores of {faces} do not include {', '.join(lacking)}.")
    return analysed([shipped[name] for name in systems], progress)


def open_paths(paths: Sequence[Path], progress: Progress) -> list[Analysis]:
    return analysed(open_results(paths, progress=progress), progress)


def open_labelled(
    scores: Mapping[str, tuple[ArrayLike, ...]], source: str, progress: Progress
) -> list[Analysis]:
    """Analyse each system's impostor, genuine and any attack scores.

    A system that lacks genuine or impostor scores is left out, and named in the notes of the others.
    """
    sets = {name: score_set_with_attacks(*classes) for name, classes in scores.items()}
    usable = {name: each for name, each in sets.items() if each.has_both_kinds}
    if not usable:
        raise InputError(f"{source} needs a true and a false claim for one system. Label more attempts.")
    notes = tuple(
        f"{name} was left out: it lacks true or false claims." for name in sets if name not in usable
    )
    results = [Result(name, {"dev": each}, {"Scores": source}, notes) for name, each in usable.items()]
    return analysed(results, progress)


def flip(analyses: Sequence[Analysis], progress: Progress) -> list[Analysis]:
    return analysed([analysis.result.flipped() for analysis in analyses], progress)


def fuse_systems(results: Sequence[Result], prior: float, name: str, progress: Progress) -> list[Analysis]:
    progress(ProgressStep("Fusing", 0, 0))
    return analysed([fuse(results, prior, name).result], progress)


def save_figure(path: Path, drawing: Callable[[], "Drawing"], progress: Progress) -> Path:
    drawing().save(path)
    return path


def save_results(
    path: Path, comparison: Comparison, strokes: Strokes, column: str, progress: Progress
) -> Path:
    """Save the tables or report, with a bootstrap if the scores name people and a breakdown by `column`."""
    progress(ProgressStep("Filling the tables", 0, 0))
    breakdown = group_tables(comparison, column) if column else {}
    tables = standard_tables(comparison, comparison.bootstraps_if_named()) | breakdown
    save_report(path, comparison, strokes, tables, progress)
    return path


def save_compact_table(path: Path, comparison: Comparison, progress: Progress) -> Path:
    save_tables(path, {"compact": compact_table(comparison)}, comparison.notes)
    return path


def save_scores(folder: Path, comparison: Comparison, two_columns: bool, progress: Progress) -> Path:
    results = [each.result for each in comparison.analyses]
    with replacing_folder(folder, exported_files(folder, results, two_columns=two_columns)) as new:
        export_scores(new, results, two_columns=two_columns)
    return folder


def save_whole_run(path: Path, comparison: Comparison, progress: Progress) -> Path:
    save_run(path, [each.result for each in comparison.analyses])
    return path


def analysed(results: Sequence[Result], progress: Progress) -> list[Analysis]:
    return [analyse(result, progress) for result in results]
