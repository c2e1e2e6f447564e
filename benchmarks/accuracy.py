"""The shipped systems on `lfw-days`, the two MUCT protocols, London and AT&T, as a Markdown table.

The HTER of the raw score stands in brackets.
"""

import json
from dataclasses import replace

import numpy as np
from report import argument_parser
from sources import parse_sources

from engine.acquisition.cached import acquire
from engine.evaluation.measures import verification
from engine.evaluation.measures.verification import Trials
from engine.evaluation.running.scoring import score_protocol
from engine.systems.registry import load_system

PROTOCOLS = ("lfw-days", "muct-light", "muct-pose", "london", "orl")
RAW_TOO = ("muct-light", "orl")


def london_rank_one(system, sources):
    """Each of the 102 smiling faces against all 102 neutral ones. A failure to acquire is a miss."""
    groups = sources.protocol("london").groups.values()
    sides = [[each for group in groups for each in getattr(group, side)] for side in ("enrolled", "probes")]
    neutral, smiling = (
        {
            template.subject: system.describe(face)
            for template, face in zip(side, acquire([each.samples[0].path for each in side]), strict=True)
            if face is not None
        }
        for side in sides
    )
    names, people = list(neutral), system.stack([system.enrol(row) for row in neutral.values()])
    hits = sum(names[np.argmax(system.score(people, row).llr)] == name for name, row in smiling.items())
    return hits / len(sides[1])


def on_protocol(system, protocol):
    trials = [Trials.of(*scores.split()) for scores in score_protocol(system, protocol).values()]
    rates = verification.rates(trials[-1], verification.eer_threshold(trials[0]))
    return {
        "hter": rates.hter,
        "fta": rates.fta,
        "eer": verification.eer(trials[-1]),
        "cllr": verification.cllr(trials[-1]),
    }


def measure(name, sources):
    system = load_system(name)
    figures = {each: on_protocol(system, sources.protocol(each)) for each in PROTOCOLS}
    for each in RAW_TOO:
        figures[each]["raw_hter"] = on_protocol(replace(system, calibrations={}), sources.protocol(each))[
            "hter"
        ]
    return {"system": name, **figures, "london_rank_1": london_rank_one(system, sources)}


def main():
    arguments, sources = parse_sources(argument_parser(__doc__))
    if arguments.json:
        print(json.dumps([measure(name, sources) for name in arguments.systems], indent=1))
        return
    print(f"| System | lfw-days EER | Cllr | HTER: {' | '.join(PROTOCOLS)} (dev) | London rank 1 |")
    print("|---" + "|--:" * (len(PROTOCOLS) + 3) + "|")
    for name in arguments.systems:
        row = measure(name, sources)
        cells = [f"{row['lfw-days']['eer']:.2%}", f"{row['lfw-days']['cllr']:.2f}"]
        cells += [
            f"{row[each]['hter']:.2%}" + (f" ({row[each]['raw_hter']:.2%})" if each in RAW_TOO else "")
            for each in PROTOCOLS
        ]
        print(f"| `{name}` | {' | '.join(cells)} | {row['london_rank_1']:.0%} |", flush=True)
    print(
        f"| Failures to acquire | | | {' | '.join(format(row[each]['fta'], '.2%') for each in PROTOCOLS)} | |"
    )


if __name__ == "__main__":
    main()
