"""One face among 10,000 enrolled people, from its features to the posterior."""

import numpy as np
from report import Result, argument_parser, median_seconds, show
from threadpoolctl import threadpool_limits

from engine import FaceImage, Gallery, Localiser, Recogniser, Sample, load_system, read_image
from engine.files.databases.samples import sample_folder

PEOPLE = 10_000


def large_gallery(system, face):
    """People drawn from the model, with one to three samples each, whose features are cached already."""
    gallery, random = Gallery(), np.random.default_rng(0)
    stand_in = Sample(FaceImage(face.image[:8, :8].copy(), face.points))
    scorer, own, features = system.scorer, system.features(face), {}
    seen = scorer.read(face)
    with gallery.batch("Enrol"):
        for person in range(PEOPLE):
            rows = sum(scorer.model.draw_person(person % 3 + 1, random))
            ids = gallery.enrol(f"Person {person}", [stand_in] * len(rows))
            for sample, row in zip(ids, rows.astype(np.float32), strict=True):
                features[sample] = own.with_embeddings(
                    scorer.encode(seen._replace(parts=row))[None]
                ).packed()[0]
    gallery.store_features(f"{system.fingerprint}/stored", features)
    return gallery


def main():
    arguments = argument_parser(__doc__).parse_args()
    system, image = load_system(), read_image(sample_folder() / "s3" / "1.pgm")
    face = FaceImage.cut(image, Localiser.shipped().locate(image)[0].points)
    with threadpool_limits(1), large_gallery(system, face) as gallery:
        gallery.enrol("The one", [Sample(face)])
        recogniser, probe = Recogniser(gallery, system), system.describe(face)[None]
        if recogniser.identify(probe).candidates[0].name != "The one":
            raise SystemExit("The face was not found among the others.")
        seconds = median_seconds(lambda: recogniser.identify(probe), 200)
    show([Result(f"Identification among {PEOPLE:,} people", 1000 * seconds, "ms")], arguments.json)


if __name__ == "__main__":
    main()
