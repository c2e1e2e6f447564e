"""BNFace and its generative baselines on one thread, with the GMM and the HMM beside their peers.

python benchmarks/bnface.py muct-light --root MUCT
"""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from report import Result, argument_parser, median_seconds, show
from threadpoolctl import threadpool_limits

from engine.acquisition.cached import acquire
from engine.files.databases.reading import open_database
from engine.systems.registry import load_system
from engine.training.learning import train_system, training_set

TRAINED = ("bnface", "gmm", "hmm", "p2dhmm", "eigenfaces", "fisherfaces")


def timed(what, seconds, unit="ms"):
    return Result(what, seconds * (1000 if unit == "ms" else 1), unit)


def claim_and_adaptation(name, enrolment, probe):
    """Both start from pictures and their landmarks."""
    system = load_system(name)

    def adapt():
        return system.stack([system.enrol(np.array([system.describe(face) for face in enrolment]))])

    person = adapt()
    return [
        timed(f"{name} claim", median_seconds(lambda: system.score(person, system.describe(probe)), 50)),
        timed(f"{name} adaptation", median_seconds(adapt, 10)),
    ]


def scikit_learn_scorer(world):
    from sklearn.mixture import GaussianMixture

    mixtures = world.mixtures
    peer = GaussianMixture(mixtures.weights.shape[1], covariance_type="diag")
    peer.weights_, peer.means_ = mixtures.weights[0], mixtures.means[0]
    peer.precisions_cholesky_ = mixtures.variances[0] ** -0.5
    return lambda x: peer.score_samples(x).sum()


def hmmlearn_scorer(world):
    from hmmlearn.hmm import GMMHMM, GaussianHMM

    mixtures, stay = world.mixtures, world.topology.stay
    states, gaussians, length = mixtures.means.shape
    if gaussians == 1:
        peer = GaussianHMM(states, covariance_type="diag")
        peer.means_, peer.covars_ = mixtures.means[:, 0], mixtures.variances[:, 0]
    else:
        peer = GMMHMM(states, gaussians, covariance_type="diag")
        peer.weights_, peer.means_, peer.covars_ = mixtures.weights, mixtures.means, mixtures.variances
    peer.n_features = length
    peer.startprob_, peer.transmat_ = np.eye(states)[0], np.diag(stay) + np.diag(1 - stay[:-1], 1)
    return peer.score


def against_peer(name, peer_name, peer_scorer, probe):
    """The exact log-likelihood of one face, from the same features and parameters, with no shortlist."""
    scorer = load_system(name).scorer
    grid, peer = scorer.unpacked(scorer.extract(probe)).grid, peer_scorer(scorer.world)
    x = grid.reshape(-1, grid.shape[-1])
    # hmmlearn also counts the paths that end before the last state, which add little.
    if not np.isclose(scorer.world.log_likelihood(grid), peer(x), rtol=0.01):
        sys.exit(f"{name} and {peer_name} disagree on the log-likelihood, so their times do not compare.")
    ours, theirs = (
        median_seconds(lambda: scorer.world.log_likelihood(grid), 50),
        median_seconds(lambda: peer(x), 50),
    )
    return Result(f"{name} log-likelihood", 1000 * ours, "ms", peer_name, 1000 * theirs)


def training(name, samples):
    """Runs in a process of its own, so that the peak memory is this system's."""
    data = training_set(samples)
    with threadpool_limits(1):
        start = time.perf_counter()
        train_system(name, data)
        seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return [
        timed(f"{name} training", seconds, "s"),
        Result(f"{name} training, peak memory", peak / 1e9, "GB"),
    ]


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("database", type=Path, help="a protocol folder with a training list")
    parser.add_argument("--root", type=Path, help="the folder that its paths start from")
    parser.add_argument(
        "--train",
        nargs="*",
        choices=TRAINED,
        default=["bnface", "p2dhmm"],
        help="the systems whose training is timed",
    )
    arguments = parser.parse_args()
    protocol = open_database(arguments.database, arguments.root)
    dev = protocol.groups["dev"]
    enrolment, probes = (
        [face for face in acquire([sample.path for sample in samples]) if face is not None]
        for samples in (dev.enrolled[0].samples, [probe.samples[0] for probe in dev.probes[:5]])
    )
    results = []
    with threadpool_limits(1):
        for name in TRAINED[:4]:
            results += claim_and_adaptation(name, enrolment, probes[0])
        results.append(against_peer("gmm", "scikit-learn", scikit_learn_scorer, probes[0]))
        results.append(against_peer("hmm", "hmmlearn", hmmlearn_scorer, probes[0]))
    for name in arguments.train:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            results += pool.submit(training, name, protocol.train).result()
    show(results, arguments.json)


if __name__ == "__main__":
    main()
