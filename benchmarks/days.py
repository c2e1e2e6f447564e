"""Are a system's probabilities honest across days, under other light, behind masks and before one webcam?

The condition is `auto` throughout. "Surely" means at odds of nine to one.
"""

from functools import partial
from pathlib import Path

from cases import MASK_COLOURS, figures, masked, of_groups, trials_of
from report import Result, argument_parser, show
from sources import parse_sources

from engine import Gallery, Localiser, Recogniser, load_system
from engine.evaluation.measures import verification
from engine.recognition.decision import Verdict
from engine.recognition.enrolment.checks import enrolment_warnings
from engine.recognition.enrolment.files import gather
from engine.recognition.probes import read_probe

WORDS = {
    "eer": "EER",
    "cllr": "Cllr",
    "surely_accepted": "impostors surely accepted",
    "surely_rejected": "true claims surely rejected",
    "true_accepted": "true claims surely accepted",
    "below_zero": "true claims below a log ratio of 0",
}


def rows(system, title, case, *names):
    measured = figures(trials_of(system, *case.described(system)))
    for name in names:
        factor, unit = (1, "") if name == "cllr" else (100, "%")
        yield Result(f"{title}: {WORDS[name]}", factor * measured[name], unit)
    yield Result(f"{title}: failures to acquire", 100 * case.failed, "%")


def by_sex(system, group, title):
    """MUCT's file names say it. Impostors are of the same sex."""
    sexes = {each.subject: each.path.stem[7] for each in group.samples}
    galleries, probes = of_groups(group).described(system)
    for sex, word in (("f", "women"), ("m", "men")):
        own = {person: rows for person, rows in galleries.items() if sexes[person] == sex}
        trials = trials_of(system, own, [each for each in probes if each[0] in own])
        rates = verification.rates(trials, 0.0)
        yield Result(f"{title}, {len(own)} {word}: EER", 100 * verification.eer(trials), "%")
        yield Result(f"{title}, {word}: impostors above 0", 100 * rates.fmr, "%")
        yield Result(f"{title}, {word}: true claims below 0", 100 * rates.fnmr, "%")


def on_clips(system, folder: Path):
    """Everybody enrols from their first clip. Each other clip claims to be each of them."""
    localiser, clips = (
        Localiser.shipped(),
        {each.name: sorted(each.iterdir()) for each in sorted(folder.glob("*/"))},
    )
    with Gallery() as gallery:
        recogniser, warnings, verdicts = Recogniser(gallery, system, localiser), 0, {True: [], False: []}
        for name, own in clips.items():
            gallery.enrol(name, gather(own[:1], localiser).samples)
            warnings += len(enrolment_warnings(recogniser, name).sentences)
        for person, own in clips.items():
            for probe in (read_probe([clip], system, localiser).features for clip in own[1:]):
                for name in clips:
                    verdicts[name == person].append(recogniser.verify(name, probe).verdict)
    true, false = verdicts[True], verdicts[False]
    return [
        Result(f"Webcam clips: true claims accepted, of {len(true)}", true.count(Verdict.ACCEPT), ""),
        Result(f"Webcam clips: false claims accepted, of {len(false)}", false.count(Verdict.ACCEPT), ""),
        Result("Webcam clips: false claims rejected", false.count(Verdict.REJECT), ""),
        Result("Webcam clips: warnings at enrolment", warnings, ""),
    ]


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--group", choices=("dev", "eval"), default="eval")
    arguments, sources = parse_sources(parser, ["liv-landmarks"])
    lfw, cfp, light, pose, london = (
        sources.protocol(name).groups[arguments.group]
        for name in ("lfw-days", "cfp-days", "muct-light", "muct-pose", "london")
    )
    alike = partial(masked, colours=MASK_COLOURS[:1])
    under_masks = "surely_rejected", "surely_accepted"
    across_days = "cllr", "eer", "surely_accepted", "surely_rejected", "true_accepted"
    for system in map(load_system, arguments.systems):
        results = [
            *rows(system, "lfw-days", of_groups(lfw), *across_days),
            *rows(system, "cfp-days", of_groups(cfp), *across_days),
            *rows(system, "muct-light", of_groups(light), "below_zero"),
            *rows(system, "muct-pose", of_groups(pose), "below_zero"),
            *by_sex(system, light, "muct-light"),
            *by_sex(system, pose, "muct-pose"),
            *rows(system, "London, masked probes", of_groups(london, probing=masked), "cllr", *under_masks),
            *rows(
                system,
                "London, all in one mask",
                of_groups(london, enrolling=alike, probing=alike),
                *under_masks,
            ),
            *on_clips(system, sources.data / "webcam"),
        ]
        show(
            [Result(f"{system.name}, {each.what}", each.value, each.unit) for each in results],
            arguments.json,
        )


if __name__ == "__main__":
    main()
