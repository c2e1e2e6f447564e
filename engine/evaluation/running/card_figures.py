"""The figures on the card of a shipped system."""

from engine.evaluation.measures import verification
from engine.evaluation.measures.verification import Trials
from engine.evaluation.running.scoring import score_protocol
from engine.progress import Progress
from engine.systems.system import System
from engine.training.sources import TrainingSources

_PROTOCOLS = {"lfw-days": "", "muct-light": " (optimistic: one session a person)"}


def card_figures(system: System, sources: TrainingSources, progress: Progress) -> dict[str, str]:
    figures = {}
    for name, caveat in _PROTOCOLS.items():
        groups = score_protocol(system, sources.protocol(name), progress=progress)
        dev, test = (Trials.of(*groups[group].split()) for group in ("dev", "eval"))
        rates = verification.rates(test, verification.eer_threshold(dev))
        figures[f"On {name}, eval people{caveat}"] = (
            f"HTER {rates.hter:.2%}, Cllr {verification.cllr(test):.2f}, failures to acquire {rates.fta:.2%}"
        )
    return {**figures, "Parameters": f"{system.scorer.parameter_count:,}"}
