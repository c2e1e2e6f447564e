"""`liv-deep` on dlib's ResNet: a face's processor time beside dlib's own, and the Live page's decisions."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from report import Result, argument_parser, show
from threadpoolctl import threadpool_limits
from window import make_clip, measure_painting, wait_until

from engine import FaceImage, Localiser
from engine.files.media.video import read_frames
from engine.systems.deep.weights import DLIB_RESNET, SYSTEM
from engine.training.deep import choose_weights
from engine.vision.features.networks import Convention, network_input
from engine.vision.features.resnet import ResNet
from liv_gui.app import open_window, start_application

FACES = 30


def measure_network(clip: Path, scratch: Path, peer: Path | None) -> list[Result]:
    localiser, images = Localiser.shipped(), [frame.image for frame in read_frames(clip)][:FACES]
    faces = [FaceImage.cut(image, face.points) for image in images for face in localiser.locate(image)[:1]]
    crops = [network_input(face, Convention.DLIB) for face in faces]
    network, ours, seconds = ResNet(DLIB_RESNET.path.read_bytes()), [], []
    with threadpool_limits(1):
        for crop in crops:
            started = time.process_time()
            ours.append(network(crop))
            seconds.append(time.process_time() - started)
    what, cost = "Processor time of a face", 1000 * float(np.median(seconds))
    if peer is None:
        return [Result(what, cost, "ms")]
    np.save(scratch / "crops.npy", crops)
    command = [
        peer,
        Path(__file__).with_name("peers") / "dlib_resnet.py",
        DLIB_RESNET.path,
        scratch / "crops.npy",
    ]
    theirs = json.loads(subprocess.check_output(command, env={**os.environ, "OPENBLAS_NUM_THREADS": "1"}))
    difference = float(np.abs(np.array(ours) - theirs["descriptors"]).max())
    return [
        Result(what, cost, "ms", "dlib", 1000 * float(np.median(theirs["seconds"]))),
        Result("Largest difference from dlib's descriptors", difference, ""),
    ]


def measure_live(first: Path, second: Path, scratch: Path, seconds: float) -> list[Result]:
    clip = make_clip(second, scratch / "720.mp4", 1280, 720)
    window = open_window(str(first), None, None, False)
    window.resize(1280, 720)
    page = window.show_page("live")
    wait_until(lambda: window.sources.feed.latest is not None and window.systems.choices, "the models")
    window.systems.choose(SYSTEM)
    page.enroller.name.setText("Volunteer")
    page.enroller.enrol_button.click()
    wait_until(lambda: page.decisions.claim.currentText() and not page.enrolment.active, "the enrolment")
    page.transport.loop_button.click()
    window.sources.open(clip)
    results = measure_painting(window, f"720p, {SYSTEM}", seconds)
    window.close()
    return results


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("webcam", type=Path, help="the folder of webcam clips, with b/ in it")
    parser.add_argument("weights", type=Path, help="dlib_face_recognition_resnet_model_v1.dat or .dat.bz2")
    parser.add_argument("--peer-python", type=Path, help="the Python of an environment with dlib")
    parser.add_argument("--seconds", type=float, default=8, help="how long the Live page plays")
    arguments = parser.parse_args()
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    first, second = sorted((arguments.webcam / "b").iterdir())[:2]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LIV_HOME"] = folder
        choose_weights(arguments.weights)
        results = measure_network(second, Path(folder), arguments.peer_python)
        application = start_application()  # noqa: F841 (the window needs it to exist)
        results += measure_live(first, second, Path(folder), arguments.seconds)
    show(results, arguments.json)


if __name__ == "__main__":
    main()
