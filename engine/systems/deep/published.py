"""The networks that can be downloaded from their publishers."""

from dataclasses import dataclass

from engine.vision.features.networks import Convention


@dataclass(frozen=True)
class Published:
    title: str
    source: str
    url: str
    sha256: str
    """The hash of the file as published, which may be compressed."""
    megabytes: int
    terms: str
    convention: Convention

    @property
    def facts(self) -> tuple[str, ...]:
        """What the user is told before anything is fetched."""
        return f"{self.title}: {self.megabytes} MB from {self.source}.", self.terms, f"SHA-256 {self.sha256}"


RECOMMENDED = "dlib"
PUBLISHED = {
    "dlib": Published(
        "dlib's ResNet",
        "davisking/dlib-models on github.com",
        "https://github.com/davisking/dlib-models/raw/2a61575dd45d818271c085ff8cd747613a48f20d/"
        "dlib_face_recognition_resnet_model_v1.dat.bz2",
        "abb1f61041e434465855ce81c2bd546e830d28bcbed8d27ffbe5bb408b11553a",
        21,
        "Davis King trained it and released it into the public domain. It is calibrated, and ready at once.",
        Convention.DLIB,
    ),
    "sface": Published(
        "OpenCV's SFace",
        "opencv/face_recognition_sface on huggingface.co",
        "https://huggingface.co/opencv/face_recognition_sface/resolve/main/face_recognition_sface_2021dec.onnx",
        "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
        39,
        "Its terms are on that page. It has to learn its calibration afterwards.",
        Convention.SFACE,
    ),
}
