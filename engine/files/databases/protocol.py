"""A protocol: whom to train on, whom to enrol, and which probes to compare with them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np

from engine.arrays import Booleans, Integers
from engine.errors import InputError
from engine.files.attacks import ATTACK_TYPE, attack_rows
from engine.files.names import case_twins, first_spellings, listed_twins, unclear_case
from engine.files.scores.score_set import Column

IJB = "IJB"
_MEDIA = ("media", "media_id", "medium", "medium_id")
_PARTS = {
    **dict.fromkeys(("train", "training", "world"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("eval", "evaluation", "test"), "eval"),
}


@dataclass(frozen=True)
class ListedPicture:
    path: Path
    subject: str
    key: str
    """The picture's path as the list gives it."""
    metadata: Mapping[str, str] = field(default_factory=dict)
    medium: str = ""
    """The video or photograph that the picture came from. A metadata column may give this instead."""


@dataclass(frozen=True)
class ListedTemplate:
    """Pictures of one person that are enrolled, or presented as a probe, together."""

    id: str
    samples: tuple[ListedPicture, ...]

    @classmethod
    def of(cls, picture: ListedPicture) -> Self:
        return cls(picture.key, (picture,))

    @property
    def subject(self) -> str:
        return self.samples[0].subject

    @property
    def media(self) -> list[list[ListedPicture]]:
        """The pictures, grouped by medium. A picture without a medium forms a group by itself."""
        names = [
            s.medium or next((s.metadata[key] for key in _MEDIA if key in s.metadata), "")
            for s in self.samples
        ]
        spelling = first_spellings(names) if len(set(names)) > 1 else {names[0]: names[0]}
        media: dict[str | int, list[ListedPicture]] = {}
        for place, (name, sample) in enumerate(zip(names, self.samples, strict=True)):
            media.setdefault(place if name in ("", "unknown") else spelling[name], []).append(sample)
        return list(media.values())

    @property
    def metadata(self) -> dict[str, str]:
        """Where the pictures differ in a column, their values are joined by "+"."""
        return {
            name: _joined([sample.metadata[name] for sample in self.samples])
            for name in self.samples[0].metadata
        }


@dataclass(frozen=True)
class Group:
    """The trials of dev or of eval."""

    enrolled: tuple[ListedTemplate, ...]
    probes: tuple[ListedTemplate, ...]
    pairs: tuple[tuple[int, int], ...] | Integers | None = None
    """Index pairs into `enrolled` and `probes`, as an (n, 2) array if there are millions.

    None compares every probe with every enrolled template.
    """
    pair_metadata: Mapping[str, Sequence[str]] = field(default_factory=dict)
    labels: tuple[bool, ...] | Booleans | None = None
    """Which pairs are genuine, for a list that gives labels instead of subjects."""
    each_pair_once: bool = False
    """Whether the probes are the enrolled pictures, each compared only with those before it."""

    @classmethod
    def of_all_pairs(cls, pictures: Iterable[ListedPicture]) -> Self:
        templates = tuple(map(ListedTemplate.of, {each.path: each for each in pictures}.values()))
        return cls(templates, templates, each_pair_once=True)

    @property
    def samples(self) -> list[ListedPicture]:
        return [sample for template in (*self.enrolled, *self.probes) for sample in template.samples]

    def trial_places(self) -> tuple[Integers, Integers]:
        """For each trial, the index of its enrolled template and of its probe."""
        if self.pairs is not None:
            claimed, probes = np.asarray(self.pairs, np.int32).T
        elif self.each_pair_once:
            probes, claimed = (side.astype(np.int32) for side in np.tril_indices(len(self.probes), -1))
        else:
            trials = np.arange(len(self.enrolled) * len(self.probes), dtype=np.int32)
            probes, claimed = np.divmod(trials, len(self.enrolled))
        return claimed, probes

    def trial_counts(self) -> tuple[int, int]:
        """The numbers of impostor and of genuine trials."""
        if self.labels is not None:
            genuine = int(np.count_nonzero(self.labels))
            return len(self.labels) - genuine, genuine
        if self.pairs is not None:
            genuine = sum(
                self.enrolled[one].subject == self.probes[other].subject for one, other in self.pairs
            )
            return len(self.pairs) - genuine, genuine
        templates = Counter(template.subject for template in self.enrolled)
        genuine = sum(templates[probe.subject] for probe in self.probes)
        impostor = len(self.enrolled) * len(self.probes) - genuine
        return (
            (impostor // 2, (genuine - len(self.probes)) // 2) if self.each_pair_once else (impostor, genuine)
        )


@dataclass(frozen=True)
class Protocol:
    name: str
    train: tuple[ListedPicture, ...]
    groups: Mapping[str, Group]
    """By name: "dev", and "eval" if there is one."""
    notes: tuple[str, ...] = ()
    """What a reader of the results should know."""
    benchmark: str = ""
    """The published benchmark in whose format the lists are, if any."""
    faces: str | None = None
    """The rule for choosing among a picture's several faces, if the benchmark implies one."""
    order: tuple[str, ...] = ()
    """The keys of the pictures as its list gives them, for vectors that come without paths."""
    attacks: Mapping[str, Group] = field(default_factory=dict)
    """The attack trials of the groups that have any."""

    def only(self, group: str) -> Self:
        attacks = {name: each for name, each in self.attacks.items() if name == group}
        return replace(self, groups={group: self.groups[group]}, attacks=attacks)

    @property
    def attacked(self) -> Self:
        """The protocol with the attack trials in place of the bona fide ones."""
        return replace(self, groups=self.attacks, attacks={})

    @property
    def tested(self) -> list[ListedPicture]:
        """The pictures of dev and eval, attacks included."""
        return [each for group in (*self.groups.values(), *self.attacks.values()) for each in group.samples]

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def mapped(self, change: Callable[[ListedPicture], ListedPicture]) -> Self:
        """The protocol with `change` applied to each bona fide picture of dev and eval."""

        def side(templates: Sequence[ListedTemplate]) -> tuple[ListedTemplate, ...]:
            return tuple(replace(each, samples=tuple(map(change, each.samples))) for each in templates)

        groups = {
            name: replace(group, enrolled=side(group.enrolled), probes=side(group.probes))
            for name, group in self.groups.items()
        }
        return replace(self, groups=groups)

    def summary(self) -> str:
        """The numbers of people, pictures and trials, in one line for each part."""
        lines = [self.name, f"train: {len(self.train)} pictures of {len(_subjects(self.train))} people"]
        for name, group in self.groups.items():
            impostor, genuine = group.trial_counts()
            people = len(_subjects(group.samples))
            folds = len(set(group.pair_metadata.get("fold", ())))
            trials = f"{genuine} genuine and {impostor} impostor trials" + f" in {folds} folds" * (folds > 1)
            attacks = f", {sum(self.attacks[name].trial_counts())} attacks" if name in self.attacks else ""
            lines.append(f"{name}: {people} people, {trials}{attacks}")
        return "\n".join(lines)

    def check(
        self,
        *,
        training: bool = False,
        allow_overlap: bool = False,
        pictures: bool = True,
        cohort: bool = False,
    ) -> list[str]:
        """Raise one error that lists everything that would stop a run, or else return the warnings.

        `training` says that the run trains a model, and `cohort` that it uses the training list to normalise
        scores. `pictures` is False for a run on embeddings, which needs no picture files.
        """
        tested = self.tested
        problems = _missing_files([*tested, *(self.train if training or cohort else ())]) if pictures else []
        bona_fide = [*self.train, *(each for group in self.groups.values() for each in group.samples)]
        warnings = _misplaced_attacks(bona_fide)
        for name, group in self.groups.items():
            problems += _too_few_trials(name, group)
            warnings += _pictures_used_twice(name, group)
        if training:
            problems += _too_little_training(self.train)
        keys, paths = {sample.key for sample in tested}, {sample.path for sample in tested}
        twice = {
            each.subject for each in self.train if (each.path in paths if pictures else each.key in keys)
        }
        if shared := _subjects(self.train) & _subjects(tested) | twice:
            overlap = f"People are in both training and test: {name_some(sorted(shared))}."
            if training and not allow_overlap:
                problems.append(
                    f"{overlap} Remove them from one, or allow the overlap if the protocol means it."
                )
            else:
                warnings.append(f"Warning: {overlap} A model trained on that list gives optimistic rates.")
        people = [_subjects(group.samples) for group in self.groups.values()]
        if len(people) == 2 and (shared := people[0] & people[1]):
            warnings.append(f"Warning: People are in both dev and eval: {name_some(sorted(shared))}.")
        if problems:
            raise InputError("\n".join([f"The protocol {self.name} cannot be run.", *problems]))
        return warnings


def parts_of(words: Sequence[str]) -> dict[str, list[int]]:
    """The row indices of train, dev and eval, or {} unless every word names one. Eval alone becomes dev."""
    parts = [_PARTS.get(word.lower()) for word in words]
    if None in parts or set(parts) == {"train"}:
        return {}
    rows = {name: [n for n, part in enumerate(parts) if part == name] for name in ("train", "dev", "eval")}
    if not rows["dev"]:
        rows["dev"] = rows.pop("eval")
    return {name: places for name, places in rows.items() if places}


def spelled_alike(
    source: object, pictures: Sequence[ListedPicture]
) -> tuple[dict[str, str], tuple[str, ...]]:
    """Map each subject id to one spelling, and return a note on the ids that differ only in case.

    If two such ids have several pictures each, they may be two people. They are then refused, unless their
    pictures are all in one folder that holds nobody else's.
    """
    exact = first_spellings((picture.subject for picture in pictures), keep_case=True)
    spelling, twins = first_spellings(exact), case_twins(exact.values())
    paths_by_id: dict[str, set[Path]] = defaultdict(set)
    people_by_folder: dict[Path, set[str]] = defaultdict(set)
    for picture in pictures if twins else ():
        paths_by_id[exact[picture.subject]].add(picture.path)
        people_by_folder[picture.path.parent].add(spelling[picture.subject])
    for alike in twins:
        with_several = [name for name in alike if len(paths_by_id[name]) > 1]
        folder, *others = {path.parent for name in alike for path in paths_by_id[name]}
        if len(with_several) > 1 and (others or len(people_by_folder[folder]) > 1):
            raise unclear_case(source, with_several, "each has several pictures of its own")
    return spelling, (f"These ids were taken as one person: {listed_twins(twins)}.",) * bool(twins)


def name_some(names: Sequence[object], most: int = 3) -> str:
    """The first few names for a message, as in "a, b, c and 4 more"."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest


def _joined(values: Sequence[str]) -> str:
    return "+".join(dict.fromkeys(first_spellings(values).values())) if len(set(values)) > 1 else values[0]


def _subjects(samples: Iterable[ListedPicture]) -> set[str]:
    return {sample.subject for sample in samples}


def _missing_files(samples: Sequence[ListedPicture]) -> list[str]:
    paths = list(dict.fromkeys(sample.path for sample in samples))
    missing = [path for path in paths if not path.is_file()]
    if not missing:
        return []
    return [
        f"{len(missing)} of {len(paths)} pictures are missing: {name_some(missing)}. "
        "Give the folder that the listed paths start from as the root, or mend the lists."
    ]


def _too_few_trials(name: str, group: Group) -> list[str]:
    impostor, genuine = group.trial_counts()
    if not genuine:
        return [
            f"{name} has no genuine trial. It needs an enrolled person with a further picture as a probe."
        ]
    return [] if impostor else [f"{name} has no impostor trial. It needs at least two people."]


def _pictures_used_twice(name: str, group: Group) -> list[str]:
    enrolled = {sample.path for template in group.enrolled for sample in template.samples}
    twice = [sample.key for probe in group.probes for sample in probe.samples if sample.path in enrolled]
    if group.pairs is not None or group.each_pair_once or not twice:
        return []
    return [
        f"Warning: in {name}, enrolled pictures are probes too, which flatters the rates: {name_some(twice)}."
    ]


def _misplaced_attacks(pictures: Sequence[ListedPicture]) -> list[str]:
    marked = attack_rows(Column.of([each.metadata.get(ATTACK_TYPE, "") for each in pictures]))
    keys = list(dict.fromkeys(each.key for each in compress(pictures, marked)))
    return [
        f"Warning: pictures with an {ATTACK_TYPE} count as bona fide here: {name_some(keys)}. "
        "Attacks belong in for_probing.csv of a protocol folder."
    ] * bool(keys)


def _too_little_training(train: Sequence[ListedPicture]) -> list[str]:
    pictures = Counter(sample.subject for sample in train)
    if not pictures:
        return ["It has no training list. Give one with --train-list, or evaluate without training."]
    if len(pictures) < 2:
        return ["Its training list has one person. Differences between people need at least two."]
    if max(pictures.values()) < 2:
        return [
            "Its training list has one picture a person, from which identity cannot be told from noise. "
            "Add further pictures of the same people."
        ]
    return []
