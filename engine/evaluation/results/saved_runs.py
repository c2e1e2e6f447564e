"""Runs on disk: one zip of arrays and JSON that holds every system's scores and record."""

import json
import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from engine.acquisition.localisation import Localisation
from engine.errors import InputError, StorageError
from engine.evaluation.measures.intervals import Intervals
from engine.evaluation.measures.significance import Interval
from engine.evaluation.measures.verification import Rates
from engine.evaluation.results.result import Result, SweepPoint, TrialPictures, with_distinct_names
from engine.files.atomic import replacing
from engine.files.attacks import PROBE_ATTACK_TYPE
from engine.files.guard import note_inputs
from engine.files.model_file import MAX_UNPACKED_BYTES
from engine.files.npy import read_array, read_arrays
from engine.files.scores.score_set import Column, ScoreSet
from engine.files.scores.writing import write_labelled_scores, write_scores

FORMAT = "liv-run"
FORMAT_VERSION = 1
SUFFIX = ".livrun"
RUN_FILE = f"run{SUFFIX}"
_DAMAGE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError, MemoryError)
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError)


def save_run(path: Path | str, results: Sequence[Result]) -> None:
    """Save results as one run file, which `open_results`, the window and the commands can open.

    Parameters
    ----------
    path : Path or str
        The file to write or replace. Its name should end in ".livrun".
    results : sequence of Result
        The systems, whose scores, records and notes are all stored.

    Raises
    ------
    StorageError
        If the file cannot be written.

    Examples
    --------
    >>> from engine import Result, ScoreSet, open_results, save_run
    >>> save_run("study.livrun", [Result("ours", {"dev": ScoreSet.of([0.1, 0.4], [0.7, 0.9])})])
    >>> [result.name for result in open_results(["study.livrun"])]
    ['ours']
    """
    arrays: dict[str, Any] = {}

    def store(array: np.ndarray) -> str:
        arrays[name := f"array{len(arrays)}"] = array
        return name

    def serialised(scores: ScoreSet) -> dict[str, Any]:
        columns = {name: [store(each.codes), each.labels.tolist()] for name, each in scores.columns.items()}
        return {
            "scores": store(scores.scores),
            "genuine": store(scores.genuine),
            "columns": columns,
            "notes": scores.notes,
            **({"attacks": serialised(scores.attacks)} if scores.attacks else {}),
        }

    systems = [
        {
            **asdict(replace(result, groups={})),
            "groups": {name: serialised(s) for name, s in result.groups.items()},
        }
        for result in results
    ]
    text = json.dumps({"format": FORMAT, "version": FORMAT_VERSION, "systems": systems}, default=str)
    with replacing(Path(path)) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, description=np.frombuffer(text.encode(), np.uint8), **arrays)


def read_run(path: Path) -> list[Result]:
    note_inputs(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise StorageError(
                    f"{path} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB. "
                    "Open the score files of fewer systems instead."
                )
            description = json.loads(read_array(archive, "description").tobytes())
            version = description["version"]
            if description["format"] != FORMAT or not description.get("systems", True):
                raise ValueError("it describes no run")
            if version <= FORMAT_VERSION:
                arrays = read_arrays(archive)
                return [_result(stored, arrays) for stored in description["systems"]]
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except (*_DAMAGE, *_MALFORMED) as error:
        raise InputError(
            f"{path} is damaged or is not a saved run. Restore it, or evaluate again."
        ) from error
    raise InputError(
        f"{path} was written by a newer LIV Studio (run format {version}; this version reads up to "
        f"{FORMAT_VERSION}). Upgrade LIV Studio to open it."
    )


def export_scores(folder: Path, results: Sequence[Result], *, two_columns: bool = False) -> list[Path]:
    """Write `<system>/scores-dev.csv` and `scores-eval.csv`, or `.txt` files of label and score."""
    write, suffix = (write_labelled_scores, "txt") if two_columns else (write_scores, "csv")
    written = []
    for result in _named_as_folders(results):
        for group, scores in result.groups.items():
            written.append(folder / result.name / f"scores-{group}.{suffix}")
            write(written[-1], scores)
    return written


def exported_files(folder: Path, results: Sequence[Result], *, two_columns: bool = False) -> list[Path]:
    """Where `export_scores` puts the scores of these systems, for either group."""
    names = [f"scores-{group}.{'txt' if two_columns else 'csv'}" for group in ("dev", "eval")]
    return [folder / result.name / name for result in _named_as_folders(results) for name in names]


def _named_as_folders(results: Sequence[Result]) -> list[Result]:
    return with_distinct_names([replace(each, name=file_name(each.name)) for each in results])


def file_name(name: str) -> str:
    """The name, changed so that it is a valid file or folder name on every platform."""
    plain = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", name)[:60].strip(" .") or "_"
    return f"_{plain}" if re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?", plain) else plain


def _result(stored: dict[str, Any], arrays: Any) -> Result:
    if list(stored["groups"]) not in (["dev"], ["dev", "eval"]):
        raise ValueError("its groups are not dev and eval")
    return Result(
        name=str(stored["name"]),
        groups={name: _score_set(scores, arrays) for name, scores in stored["groups"].items()},
        record={heading: str(text) for heading, text in stored["record"].items()},
        notes=tuple(map(str, stored["notes"])),
        calibrated=stored["calibrated"],
        failures={path: str(reason) for path, reason in stored["failures"].items()},
        pictures=stored["pictures"] and _pictures(stored["pictures"]),
        sweep=tuple(map(_sweep_point, stored["sweep"])),
        several_faces=stored.get("several_faces") and int(stored["several_faces"]),
    )


def _sweep_point(stored: dict[str, Any]) -> SweepPoint:
    saved = stored.get("intervals")
    ends = [Interval(*map(float, saved[key])) for key in ("fmr", "fnmr", "hter") if saved]
    intervals = Intervals(ends[0], ends[1], ends[2], over_people=True) if ends else None
    return SweepPoint(float(stored["perturbation"]), Rates(**stored["rates"]), intervals)


def _pictures(stored: dict[str, Any]) -> TrialPictures:
    # Older runs store no rule, and always took the largest face.
    how = {"faces": "largest", **stored["localisation"]}
    return TrialPictures(
        Localisation(**{**how, "landmarks": how["landmarks"] and Path(how["landmarks"])}), stored["paths"]
    )


def _score_set(stored: dict[str, Any], arrays: Any) -> ScoreSet:
    scores = arrays[stored["scores"]].astype(np.float64, casting="safe", copy=False)
    genuine = arrays[stored["genuine"]].astype(bool, casting="safe", copy=False)
    columns = {
        name: Column(
            arrays[codes].astype(np.int32, casting="same_kind", copy=False), pa.array(labels, pa.string())
        )
        for name, (codes, labels) in stored["columns"].items()
    }
    if any(
        array.shape != (len(scores),) for array in (scores, genuine, *(c.codes for c in columns.values()))
    ):
        raise ValueError("its columns differ in length")
    if any(column.codes.min() < 0 or column.codes.max() >= len(column.labels) for column in columns.values()):
        raise ValueError("a column lacks its labels")
    attacks = _score_set(stored["attacks"], arrays) if "attacks" in stored else None
    if attacks and PROBE_ATTACK_TYPE not in attacks.columns:
        raise ValueError("its attacks have no type")
    return ScoreSet(scores, genuine, columns, tuple(map(str, stored["notes"])), attacks)
