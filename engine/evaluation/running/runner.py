"""A whole evaluation: check the protocol, train if asked, score each system, and record how."""

from collections.abc import Container, Mapping
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import cached_property, partial
from itertools import compress, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine import __version__
from engine.acquisition.cached import AUTOMATIC
from engine.acquisition.localisation import Localisation, LocalisationMode
from engine.arrays import Booleans
from engine.errors import InputError
from engine.evaluation.measures import verification
from engine.evaluation.measures.breakdown import count_errors
from engine.evaluation.measures.intervals import intervals_of
from engine.evaluation.measures.verification import Trials
from engine.evaluation.results.result import BENCHMARK, Result, SweepPoint, TrialPictures, with_distinct_names
from engine.evaluation.running.embedding_scores import EmbeddingScorer, EmbeddingSettings
from engine.evaluation.running.face_quality import quality_of_trials, with_quality
from engine.evaluation.running.folds import folds_of, is_folded, score_by_fold
from engine.evaluation.running.normalisation import Cohort, Scoring
from engine.evaluation.running.plan import Plan
from engine.evaluation.running.scoring import acquire_tested, score_protocol
from engine.files import cache
from engine.files.cache import Cache, digest
from engine.files.databases.embeddings import read_embeddings
from engine.files.databases.protocol import ListedTemplate, Protocol, name_some
from engine.files.scores.score_set import MODEL, PROBE, ScoreSet
from engine.progress import Progress, silent
from engine.settings import settings_from
from engine.systems import registry
from engine.systems.conditions import Condition
from engine.systems.system import System, check_options
from engine.training.calibration_trials import calibrate_for_benchmark
from engine.training.catalogue import make_settings
from engine.training.face_fingerprints import fingerprints, matching_fingerprints
from engine.training.recipe import HeldOut, Recipe


def evaluate(plan: Plan, progress: Progress = silent) -> list[Result]:
    """Run a plan: check its protocol, train if asked, and score every trial with every system.

    After a cancellation or a crash, the same plan resumes where it stopped.

    Parameters
    ----------
    plan : Plan
        The database, the systems and the options.
    progress : callable
        Called with a `ProgressStep` as the work advances. It can stop the run by raising an exception.

    Returns
    -------
    list of Result
        One for each system and normalisation, followed by those of the embeddings. A trial scores NaN if
        either side gave no face.

    Raises
    ------
    InputError
        If the options contradict each other, or the protocol cannot be run.
    ModelError
        If a system is not available.

    Examples
    --------
    >>> from engine import Localisation, Plan, Trials, auc, evaluate
    >>> plan = Plan("orl", systems=["eigenfaces"], localisation=Localisation("aligned"), dev_only=True)
    >>> (result,) = evaluate(plan)
    >>> result.name, auc(Trials.of(*result.groups["dev"].split())) > 0.8
    ('eigenfaces', True)
    """
    plan.check()
    protocol = plan.checked_protocol()
    systems = [_system(asked, plan) for asked in dict.fromkeys(plan.systems)]
    files = zip_longest(plan.embeddings, plan.train_embeddings)
    results = [
        each
        for file, training_file in files
        for each in _embedding_results(file, training_file, plan, protocol, progress)
    ]
    if systems:
        run = _Run(plan, protocol, progress)
        results = [*(each for asked in systems for each in run.results(*asked)), *results]
        qualities = quality_of_trials(protocol, run.faces, progress)
        results = [with_quality(each, qualities) for each in results]
        run.checkpoints.clear()
        cache.trim()
    return with_distinct_names(results)


class _RequestedSystem(NamedTuple):
    label: str
    system: System | Recipe
    """Loaded, or still to be trained."""


class _Models(NamedTuple):
    systems: dict[str, System]
    history: dict[str, str]
    failures: Mapping[str, str]
    """The reason for each training picture that gave no face, by its path."""


def _system(asked: str, plan: Plan) -> _RequestedSystem:
    kind, *options = asked.split("+")
    if plan.train and kind in registry.names():
        label, stored = asked, {}
    else:
        system = registry.load_system(asked)
        kind, options, stored = system.kind, sorted(system.options), asdict(system.settings)
        file = Path(asked.rsplit("+", len(options))[0])
        label = "+".join([file.stem, *options]) if file.is_file() else system.name
        if not plan.train:
            return _RequestedSystem(label, system)
    check_options(kind, registry.scorer_class(kind), options)
    return _RequestedSystem(
        label, Recipe(kind, make_settings(kind, {**stored, "seed": plan.seed, **plan.settings}), options)
    )


class _Run:
    """The part of a plan that works on pictures."""

    def __init__(self, plan: Plan, protocol: Protocol, progress: Progress) -> None:
        self._plan, self._protocol, self._progress = plan, protocol, progress
        self._localisation = replace(
            plan.localisation, seed=plan.seed, faces=plan.localisation.faces or protocol.faces
        )
        self._exact = replace(self._localisation, perturbation=0.0)
        self._sweep = [replace(self._localisation, perturbation=amount) for amount in sorted(set(plan.sweep))]
        self.checkpoints = Cache.named(f"resume-{digest(__version__, replace(plan, alter_probe=None))}")
        self.faces = acquire_tested(self._protocol, self._exact, progress)
        self._attacks = acquire_tested(protocol.attacked, self._exact, progress)

    def results(self, label: str, asked: System | Recipe) -> list[Result]:
        if isinstance(asked, System):
            systems, history, failures = _Models({"": asked}, _history(asked), {})
        else:
            train = self._trained_by_fold if is_folded(self._protocol) else self._trained
            systems, history, failures = train(asked)
        system = next(iter(systems.values()))
        failed = {self.faces.paths[place] for place in self.faces.failures}
        names = name_some([Path(path).name for path in failures])
        lost = [f"{len(failures)} of the training pictures gave no face: {names}."] * bool(failures)
        plain = Result(
            name=label,
            groups={},
            record={**self._record(system), **history},
            notes=(*self._protocol.notes, *self.faces.notes, *lost, *self._warnings(label, asked, system)),
            calibrated=system.calibrated,
            failures={**self.faces.reasons, **self._attacks.reasons, **failures},
            pictures=_pictures(self._protocol, failed, self._localisation),
            several_faces=self.faces.several,
        )

        def results_under(localisation: Localisation) -> list[Result]:
            return _under_each_norm(plain, self._scoring(systems, localisation), self._plan, self._protocol)

        swept = [[_sweep_point(each, how.perturbation) for each in results_under(how)] for how in self._sweep]
        return [
            replace(result, sweep=tuple(points[place] for points in swept))
            for place, result in enumerate(results_under(self._localisation))
        ]

    def _scoring(self, systems: Mapping[str, System], localisation: Localisation) -> Scoring:
        """`systems` holds a system for each fold, or a single system under the key `''`."""
        scorings: dict[str, Scoring] = {
            fold: partial(
                score_protocol,
                system,
                localisation=localisation,
                condition=Condition(self._plan.condition),
                alter_probe=self._plan.alter_probe,
                progress=self._progress,
                checkpoints=self.checkpoints,
            )
            for fold, system in systems.items()
        }
        return scorings[""] if "" in scorings else partial(score_by_fold, scorings)

    def _warnings(self, label: str, asked: System | Recipe, system: System) -> list[str]:
        warnings = []
        if self._plan.condition != Condition.AUTO and not system.knows_conditions:
            warnings.append(
                f"{label} was calibrated in one condition, so the one that is given changes nothing."
            )
        if isinstance(asked, Recipe) and system.calibrated and not is_folded(self._protocol):
            warnings += _calibration_warnings(label, self._protocol)
        if isinstance(asked, System) and system.card.pictures:
            places, marks = self._fingerprints
            for purpose, was_seen in matching_fingerprints(system.card, marks).items():
                paths = {self.faces.paths[place] for place in compress(places, was_seen)}
                for name, group in self._protocol.groups.items():
                    tested = {sample.path for sample in group.samples}
                    if count := len(tested & paths):
                        warnings.append(
                            f"Warning: {label} has seen {count} of the {len(tested)} pictures of {name} in "
                            f"its {purpose}, so its figures there are optimistic."
                        )
        return warnings

    @cached_property
    def _fingerprints(self) -> tuple[list[int], Booleans]:
        places = [place for place in range(len(self.faces)) if place not in self.faces.failures]
        return places, fingerprints(self.faces.take(places))

    def _trained_by_fold(self, recipe: Recipe) -> _Models:
        systems, sizes, failures = {}, [], dict[str, str]()
        for fold in folds_of(self._protocol):
            held_out = HeldOut([fold.calibration], self._exact, method=calibrate_for_benchmark)
            trained = recipe.train(
                fold.train, [held_out], self._exact, self._progress, self.checkpoints.folder
            )
            if trained.refusal:
                raise InputError(f"The model of fold {fold.name} cannot be calibrated. {trained.refusal}")
            systems[fold.name] = trained.system
            sizes.append(len(trained.data.faces))
            failures |= trained.data.failures
        training = f"a model for each fold, on {min(sizes)} to {max(sizes)} pictures of other people"
        history = {"Training": training, "Calibration": "each for the claims of the next fold alone"}
        return _Models(systems, history, failures)

    def _trained(self, recipe: Recipe) -> _Models:
        """Train on the training list, and calibrate on dev. Eval has no part in either."""
        dev = list({sample.path: sample for sample in self._protocol.groups["dev"].samples}.values())
        held_out, folder = [HeldOut([dev], self._exact)], self.checkpoints.folder
        trained = recipe.train(self._protocol.train, held_out, self._exact, self._progress, folder)
        system, data = trained.system, trained.data
        calibration = "on the people of dev alone" if trained.held_out else f"none. {trained.refusal}"
        pictures = f"{len(data.faces)} of the {len(self._protocol.train)} pictures of the training list"
        history = {"Training": f"{pictures}, {len(set(data.people))} people", "Calibration": calibration}
        return _Models({"": system}, history, data.failures)

    def _record(self, system: System) -> dict[str, str]:
        localisation, faces = str(self._localisation), self.faces
        if self._exact.mode in (LocalisationMode.AUTOMATIC, LocalisationMode.EYES):
            localisation += f"; localiser {self._exact.source().fingerprint(Path())}"
        about = {
            "Localisation": localisation,
            "Faces": f"the {faces.rule}; {faces.several} of {len(faces)} pictures had several",
            **({"Probes": "altered before scoring"} if self._plan.alter_probe else {}),
            **({"Condition": str(self._plan.condition)} if system.knows_conditions else {}),
            "Model": f"{system.name}, {system.model.fingerprint}",
            "Settings": ", ".join(f"{name}={value}" for name, value in system.model.settings.items()),
        }
        return _record(self._plan, self._protocol, about)


def _embedding_results(
    file: Path, training_file: Path | None, plan: Plan, protocol: Protocol, progress: Progress
) -> list[Result]:
    settings = settings_from(
        EmbeddingSettings, {"seed": plan.seed, **plan.settings}, "The PLDA of embeddings"
    )
    tested = {sample.key: sample.path for sample in protocol.tested}
    training = [sample.key for sample in protocol.train] if plan.train or plan.needs_cohort else []
    embeddings = read_embeddings(file, protocol.order)
    vectors, failures = embeddings.of(list(dict.fromkeys([*tested, *(() if training_file else training)])))
    if training_file and training:
        training_vectors, training_failures = read_embeddings(training_file).of(list(dict.fromkeys(training)))
        if len(next(iter(training_vectors.values()))) != embeddings.vectors.shape[1]:
            raise InputError(
                f"The vectors of {training_file} and {file} differ in length. Use one network for both."
            )
        vectors, failures = training_vectors | vectors, failures | training_failures
    if training and vectors.keys().isdisjoint(training):
        raise InputError(
            f"{file} has no vectors for the training list, such as {training[0]}. Add them, or give their "
            "file with --train-embeddings."
        )
    scorer = EmbeddingScorer(vectors)
    shape = " × ".join(map(str, embeddings.vectors.shape))
    about = {"Embeddings": f"{file}, {shape}, {digest(embeddings.vectors)[:12]}", "Model": "cosine"}
    notes = [*protocol.notes, *_calibration_warnings(file.stem, protocol) * plan.train]
    if plan.train:
        scorer = scorer.trained(protocol.train, settings, progress).calibrated(protocol.groups["dev"])
        about |= {
            "Model": "PLDA",
            "Settings": ", ".join(f"{name}={value}" for name, value in asdict(settings).items()),
            "Training": f"{len(vectors.keys() & training)} of the {len(training)} listed pictures",
            "Calibration": "on the people of dev alone",
        }
    lacking = (
        f"Warning: {file.name} has no usable vector for {len(failures)} pictures, which count as failures to "
        f"acquire: {name_some(list(failures))}."
    )
    failed = {tested[key] for key in failures.keys() & tested.keys()}
    plain = Result(
        name=file.stem,
        groups={},
        record=_record(plan, protocol, about),
        notes=(*notes, *[lacking] * bool(failures)),
        calibrated=plan.train,
        failures=failures,
        pictures=_pictures(protocol, failed, AUTOMATIC) if next(iter(tested.values())).is_file() else None,
    )
    return _under_each_norm(plain, scorer.score, plan, protocol)


def _calibration_warnings(name: str, protocol: Protocol) -> list[str]:
    warning = f"Warning: {name} was calibrated on these very trials, so its Cllr is optimistic."
    return [] if "eval" in protocol.groups else [warning]


def _under_each_norm(plain: Result, score: Scoring, plan: Plan, protocol: Protocol) -> list[Result]:
    """A copy of `plain` with scores, for each of the plan's norms. Normalised scores are uncalibrated."""
    groups, cohort, results = score(protocol), Cohort(protocol, score, plan.top), []
    attacks = score(protocol.attacked) if protocol.attacks else {}
    attacks_cohort = Cohort(protocol.attacked, score, plan.top)
    for norm in dict.fromkeys(plan.norms):
        result = replace(plain, groups=_with_attacks(groups, attacks))
        if norm != "none":
            record = {**plain.record, "Normalisation": cohort.describe(norm), "Calibration": "none"}
            name = f"{plain.name}+{norm}-norm"
            normalised = _with_attacks(
                cohort.normalised(groups, norm), attacks_cohort.normalised(attacks, norm)
            )
            result = replace(plain, name=name, groups=normalised, record=record, calibrated=False)
        warning = f"{result.name} is uncalibrated: its scores are not trustworthy likelihood ratios."
        results.append(result if result.calibrated else replace(result, notes=(*result.notes, warning)))
    return results


def _with_attacks(groups: Mapping[str, ScoreSet], attacks: Mapping[str, ScoreSet]) -> dict[str, ScoreSet]:
    return {name: replace(each, attacks=attacks.get(name)) for name, each in groups.items()}


def _sweep_point(result: Result, perturbation: float) -> SweepPoint:
    dev, test = result.groups["dev"], list(result.groups.values())[-1]
    threshold = verification.eer_threshold(Trials.of(*dev.split()))
    intervals = intervals_of(test, threshold)
    return SweepPoint(
        perturbation, count_errors(test, threshold), intervals if intervals.over_people else None
    )


def _record(plan: Plan, protocol: Protocol, about: Mapping[str, str]) -> dict[str, str]:
    return {
        "Protocol": f"{protocol.name}, lists {_lists_digest(protocol)}",
        **({BENCHMARK: protocol.benchmark} if protocol.benchmark else {}),
        **({"Media": "the pictures of one medium are pooled first"} if _pools_media(protocol) else {}),
        **about,
        "Seed": str(plan.seed),
        "Version": f"LIV Studio {__version__}",
        "Date": datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
    }


def _pools_media(protocol: Protocol) -> bool:
    templates = (each for group in protocol.groups.values() for each in (*group.enrolled, *group.probes))
    return any(len(each.media) < len(each.samples) for each in templates)


def _history(system: System) -> dict[str, str]:
    calibration = "the model's own" if system.calibrated else "none"
    return {"Training": " ".join(system.card.data) or "not recorded in the model", "Calibration": calibration}


def _lists_digest(protocol: Protocol) -> str:
    """A hash of the protocol's lists that does not depend on where the pictures are stored."""
    groups = [
        (
            [[(s.key, s.subject) for s in each.samples] for each in (*group.enrolled, *group.probes)],
            *(
                digest(each) if isinstance(each, np.ndarray) else each
                for each in (group.pairs, *([] if group.labels is None else [group.labels]))
            ),
        )
        for group in (*protocol.groups.values(), *protocol.attacks.values())
    ]
    return digest([(sample.key, sample.subject) for sample in protocol.train], groups)[:12]


def _pictures(protocol: Protocol, failed: Container[Path], localisation: Localisation) -> TrialPictures:
    def first(templates: tuple[ListedTemplate, ...]) -> dict[str, str]:
        return {
            each.id: str(min(each.samples, key=lambda sample: sample.path in failed).path.absolute())
            for each in templates
        }

    landmarks = localisation.landmarks and localisation.landmarks.absolute()
    paths = {name: {MODEL: first(g.enrolled), PROBE: first(g.probes)} for name, g in protocol.groups.items()}
    return TrialPictures(replace(localisation, landmarks=landmarks), paths)
