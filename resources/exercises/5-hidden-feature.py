# %% text
# # BNFace with a feature hidden
#
# BNFace scores six features: two brows, two eyes, the nose and the mouth. A Bayesian network can marginalise
# a feature out, so it needs no new training when one is missing.
#
# **Question.** Something covers the eyes. Is it better to tell the model, or to let it score what it sees?
#
# Fill each gap (`...`), and run the check below it. The faces are from the AT&T Database of Faces, by the
# Olivetti Research Laboratory, Cambridge.

# %%
import matplotlib.pyplot as plt
import numpy as np

import engine

folder, localiser, system = engine.sample_folder(), engine.Localiser.shipped(), engine.load_system("bnface")


def face_of(person, number):
    image = engine.read_image(folder / f"s{person}/{number}.pgm")
    return engine.FaceImage.cut(image, localiser.locate(image)[0].points)


people = [3, 4, 7, 8, 9, 13, 15, 18, 19, 22]  # the model has not seen them
enrolled = [np.array([system.describe(face_of(person, n)) for n in range(1, 6)]) for person in people]
probes = [[face_of(person, n) for n in (6, 7, 8)] for person in people]
true = np.eye(len(people), dtype=bool)


def log_ratios(change):
    """The network's own, before calibration, for each (enrolled person, person seen, changed picture)."""
    seen = [[system.describe(change(face)) for face in own] for own in probes]
    return np.array(
        [[[system.compare(one, probe).raw_llr[0] for probe in own] for own in seen] for one in enrolled]
    )


def trials(ratios):
    return engine.Trials.of(ratios[~true].ravel(), ratios[true].ravel())


whole = log_ratios(lambda face: face)

# %% text
# ## 1. Hide features
#
# `engine.FaceImage(image, points, hidden=mask)` takes 70 × 70 booleans over the registered face, true where
# it is hidden. The pupils lie on row 20, the brows above row 17, the tip of the nose near row 38 and the
# mouth near row 54. BNFace leaves out a feature whose centre is hidden. Make the three masks from `rows`.

# %%
rows = np.indices((70, 70))[0]
upper = rows < 28  # gap
lower = rows >= 28  # gap
everything = rows >= 0  # gap


def hiding(mask):
    return lambda face: engine.FaceImage(face.image, face.points, hidden=mask)


without_eyes, without_mouth = log_ratios(hiding(upper)), log_ratios(hiding(lower))

# %%
# Check
assert upper[:23].all() and not upper[33:].any(), "`upper` hides the brows and the eyes, and no more"
assert lower[33:].all() and not lower[:23].any(), "`lower` hides the nose and the mouth, and no more"
assert np.allclose(log_ratios(hiding(everything)), 0), "With nothing to see, the log ratio must be 0"
print("Right.")
for name, ratios in (
    ("Whole", whole),
    ("No brows or eyes", without_eyes),
    ("No nose or mouth", without_mouth),
):
    print(f"{name}: true claims average {ratios[true].mean():+.2f}, impostors {ratios[~true].mean():+.2f}")

# %% text
# ## 2. Cover them, and tell the model or not
#
# `covered` paints stripes over the upper face. Score such probes as they are, and again with the mask. Then
# give the share of true claims whose log ratio is negative, which are rejected at even odds.


# %%
def covered(face):
    image = face.image.copy()
    pupils = face.points[[31, 36]]
    edge = round(pupils[:, 1].max() + 0.3 * np.linalg.norm(pupils[0] - pupils[1]))
    image[:edge] = 255 * (np.arange(image.shape[1]) // 3 % 2)[:, None]
    return engine.FaceImage(image, face.points)


plt.imshow(covered(probes[0][0]).image)
plt.axis("off")
plt.show()

untold = log_ratios(covered)  # gap
told = log_ratios(lambda face: hiding(upper)(covered(face)))  # gap


def rejected(ratios):
    return np.mean(ratios[true] < 0)  # gap


# %%
# Check
assert not np.allclose(told, without_eyes), "Cover the probe, and hide it too"
assert np.abs(told - without_eyes).mean() < np.abs(untold - without_eyes).mean() / 2, "Is the mask given?"
cases = {"Whole": whole, "Covered, not told": untold, "Covered, and told": told}
for name, ratios in cases.items():
    assert np.isclose(rejected(ratios), engine.rates(trials(ratios), 0).fnmr), "Count only the true claims"
    print(f"{name}: {rejected(ratios):.0%} of true claims rejected, EER {engine.eer(trials(ratios)):.0%}")

_, axes = plt.subplots(3, sharex=True, layout="constrained")
for axis, (name, ratios) in zip(axes, cases.items(), strict=True):
    axis.hist(ratios[~true].ravel(), 20, density=True, alpha=0.6, label="Impostors")
    axis.hist(ratios[true].ravel(), 10, density=True, alpha=0.6, label="True claims")
    axis.set_title(name)
plt.xlabel("Raw log-likelihood ratio")
plt.legend()
plt.show()

# %% answer
# **Answer.** Tell it. Untold, the model scores the stripes as if they were eyes, and they become evidence
# about who this is. Told, it sums over all that the eyes might have been. The ratios then shrink towards 0,
# which is honest: less was seen. The nose's block reaches the edge of the stripes, so the result is near to
# that of the clean masked face, but not equal to it.
