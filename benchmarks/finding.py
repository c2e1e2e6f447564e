"""The time to find and fit faces, beside MediaPipe's FaceMesh and OpenCV's YuNet.

Both sides run on one core, in turns, and are charged their processor time. Each figure is the median of
the rounds. MediaPipe needs an environment of its own (README.md).
"""

import contextlib
import io
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from report import Result, argument_parser, median_seconds, show
from threadpoolctl import threadpool_limits

from engine.acquisition.finding import find_in_picture
from engine.files.media.images import list_pictures, read_image
from engine.files.media.video import read_frames
from engine.vision.localiser import Localiser
from liv_gui.cli.main import main as liv


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """Child processes inherit it. Only Linux can pin a process."""
    cores, threads = os.sched_getaffinity(0), cv2.getNumThreads()
    os.sched_setaffinity(0, {max(cores)})
    os.environ["LIV_WORKERS"] = "1"
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        yield
    os.sched_setaffinity(0, cores)
    del os.environ["LIV_WORKERS"]
    cv2.setNumThreads(threads)


def processor_seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def on_video(clips: Sequence[Path], mediapipe: Path | None, rounds: int) -> Result:
    def landmarks() -> int:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            liv(["landmarks", "--json", *map(str, clips)])
        return printed.getvalue().count("\n")

    frames, ours, theirs = landmarks(), [], []
    for _ in range(rounds):
        ours.append(1000 * processor_seconds(landmarks) / frames)
        if mediapipe:
            command = [mediapipe, Path(__file__).with_name("peers") / "mediapipe_mesh.py", *clips]
            answer = subprocess.run(command, capture_output=True, check=True).stdout
            theirs.append(1000 * json.loads(answer)["seconds"])
    what, peer = f"liv landmarks --json, each of {frames} frames", statistics.median(theirs or [0]) or None
    return Result(what, statistics.median(ours), "ms", peer="FaceMesh", peer_value=peer)


def on_pictures(what: str, images: Sequence[np.ndarray], model: Path | None, rounds: int) -> list[Result]:
    """As the commands read a picture: turned, if that shows a clearer face. All have one size."""
    localiser, size = Localiser.shipped(), images[0].shape[1::-1]
    sides = [lambda image: find_in_picture(image, localiser).faces]
    if model:
        yunet = cv2.FaceDetectorYN.create(str(model), "", size)
        sides.append(
            lambda image: (
                found
                if (found := yunet.detect(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1]) is not None
                else ()
            )
        )
    counts = np.mean([[len(find(image)) for find in sides] for image in images], axis=0).tolist()
    seconds = [
        [[processor_seconds(find, image) for find in sides] for image in images] for _ in range(rounds)
    ]
    times = np.median(1000 * np.mean(seconds, axis=1), axis=0).tolist()
    return [
        Result(f"{what}: time", times[0], "ms", "YuNet", *times[1:]),
        Result(f"{what}: faces", counts[0], "", "YuNet", *counts[1:]),
    ]


def without_a_face(folder: Path) -> np.ndarray:
    """A mosaic of photographs, so that it has detail at every size."""
    tiles = [cv2.resize(read_image(path), (500, 500)) for path in sorted(list_pictures(folder))[:48]]
    return np.vstack([np.hstack(tiles[start : start + 8]) for start in range(0, 48, 8)])


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("data", type=Path, help="the folder with webcam/ and negatives/")
    parser.add_argument("--group-photo", type=Path, help="a large photograph of many people")
    parser.add_argument("--yunet", type=Path, help="YuNet's ONNX file")
    parser.add_argument("--mediapipe-python", type=Path, help="the Python of MediaPipe's environment")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    clips = sorted((arguments.data / "webcam").glob("*/*.mkv"))
    frames = [frame.image for clip in clips for frame in read_frames(clip, every=4)]
    large = {"12 megapixels without a face": without_a_face(arguments.data / "negatives")}
    if arguments.group_photo:
        large["Group photograph"] = read_image(arguments.group_photo)
    with one_core():
        results = [on_video(clips, arguments.mediapipe_python, arguments.rounds)]
        results += on_pictures("One 640x480 frame", frames, arguments.yunet, arguments.rounds)
        for what, image in large.items():
            results += on_pictures(what, [image], arguments.yunet, arguments.rounds)
    for what, image in large.items():
        seconds = median_seconds(
            lambda image=image: find_in_picture(image, Localiser.shipped()), arguments.rounds
        )
        results.append(Result(f"{what}: time on {os.cpu_count()} cores", 1000 * seconds, "ms"))
    show(results, arguments.json)


if __name__ == "__main__":
    main()
