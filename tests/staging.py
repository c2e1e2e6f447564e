"""Scenes and clips that are staged with AT&T's faces."""

import shutil

import cv2
import numpy as np

from engine.files.media.images import read_image, write_image


def encode_png(image):
    return cv2.imencode(".png", image[..., ::-1])[1].tobytes()


def scene(*pictures):
    """The pictures side by side on a plain wall."""
    row = np.hstack([np.pad(read_image(path), ((0, 0), (18, 18), (0, 0)), "edge") for path in pictures])
    return np.pad(row, ((24, 24), (16, 16), (0, 0)), "edge")


def write_scene(path, *pictures):
    write_image(path, scene(*pictures))
    return path


def write_clip(path, scenes, repeat=2, rate=10):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), rate, scenes[0].shape[1::-1])
    for picture in scenes:
        for _ in range(repeat):
            writer.write(picture)
    writer.release()
    return path


def pictures(att_faces, person, *numbers):
    return [att_faces / person / f"{number}.pgm" for number in numbers]


def people_folder(folder, att_faces, people, each=2):
    """`people` maps the names of the folders to AT&T's people."""
    for name, person in people.items():
        (folder / name).mkdir(parents=True)
        for picture in pictures(att_faces, person, *range(1, each + 1)):
            shutil.copy(picture, folder / name)
    return folder


def annotated_folder(folder, att_faces):
    """Six pictures, each with the shipped localiser's landmarks in a .pts file."""
    from engine.vision.localiser import Localiser

    for person in ("s1", "s2", "s5", "s6", "s10", "s11"):
        path = write_scene(folder / f"{person}.png", att_faces / person / "1.pgm")
        lines = [f"{x + 1} {y + 1}" for x, y in Localiser.shipped().locate(read_image(path))[0].points]
        path.with_suffix(".pts").write_text("\n".join(["version: 1", "n_points: 68", "{", *lines, "}"]))
    return folder


def turning(face, kind, degrees=(0, 30), seconds=2.0):
    """The frames of a face that is painted on a "flat" or "bent" sheet, or on a "solid" head, as it turns."""
    from engine.vision.augmentation.prints import bent_sheet, flat_sheet, turned_by_hand
    from engine.vision.head import head_depth

    def head(x, y):
        return head_depth(np.stack([x.clip(-0.9, 0.9), y.clip(-1.4, 1.4)], axis=-1)) - 1

    surface = {"flat": flat_sheet, "bent": bent_sheet(np.random.default_rng(1)), "solid": head}[kind]
    return list(turned_by_hand(face, surface, np.random.default_rng(4), degrees, seconds, (400, 320)))
