# %% text
# # One picture for two people
#
# A morph blends two faces. If both people match it, they can share the passport that holds it.
#
# **Question.** A threshold keeps nearly all impostors out. Does it keep morphs out, and what would that cost?
#
# Fill each gap (`...`), and run the check below it. The faces are from the AT&T Database of Faces, by the
# Olivetti Research Laboratory, Cambridge.

# %%
import matplotlib.pyplot as plt
import numpy as np

import engine

localiser, system = engine.Localiser.shipped(), engine.load_system("liv-landmarks")


def face_in(image):
    return engine.FaceImage(image, localiser.locate(image)[0].points)


def picture(person, number):
    return face_in(engine.read_image(engine.sample_folder() / f"s{person}" / f"{number}.pgm"))


def score(enrolled, face):
    return system.compare(enrolled, system.describe(face), condition="same").llr[0]


people = range(31, 41)
# Picture 1 of each person goes into the morphs, and another one is enrolled.
sources = {person: picture(person, 1) for person in people}
enrolled = {person: system.describe(picture(person, 2)) for person in people}
bona_fide = np.array([[score(enrolled[one], sources[other]) for other in people] for one in people])
genuine, impostor = bona_fide.diagonal(), bona_fide[~np.eye(len(people), dtype=bool)]
threshold = 0.0  # even odds

# %% text
# ## 1. From one person to the other
#
# An attacker chooses a look-alike, so take the two who are most alike. The weight is the second person's
# share. Mark the weights at which both claims are accepted.

# %%
likeness = np.where(np.eye(len(people), dtype=bool), -np.inf, bona_fide)
first, second = (people[place] for place in np.unravel_index(likeness.argmax(), likeness.shape))
weights = np.linspace(0, 1, 11)
morphs = [engine.morph(sources[first], sources[second], weight) for weight in weights]
traces = np.array([[score(enrolled[each], face_in(image)) for each in (first, second)] for image in morphs])
both = (traces >= threshold).all(axis=1)  # gap

_, (above, below) = plt.subplots(2, height_ratios=(1, 3))
above.imshow(np.hstack(morphs))
above.axis("off")
below.plot(weights, traces, label=["First person", "Second person"])
below.axhline(threshold, color="grey", label="Threshold")
below.set(xlabel="Weight", ylabel="Log ratio")
below.legend()
plt.show()

# %%
# Check
assert np.array_equal(both, traces.min(axis=1) >= threshold), "The weaker of the two claims decides"
print("Right: both are accepted at the weights", weights[both].round(1))

# %% text
# ## 2. Count the successes
#
# Each row of `attacks` has one morph's scores with its two contributors. IAPMR is the share of all these
# claims that are accepted. MMPMR is the share of morphs that *every* contributor matches.

# %%
pairs = [(one, other) for one in people for other in people if one < other]
blends = [face_in(engine.morph(sources[one], sources[other])) for one, other in pairs]
attacks = np.array(
    [[score(enrolled[each], face) for each in pair] for pair, face in zip(pairs, blends, strict=True)]
)


def iapmr(at):
    return np.mean(attacks >= at)  # gap


def mmpmr(at):
    return np.mean(attacks.min(axis=1) >= at)  # gap


thresholds = np.linspace(impostor.mean(), genuine.max(), 200)
plt.plot(thresholds, [100 * iapmr(at) for at in thresholds], label="IAPMR")
plt.plot(thresholds, [100 * mmpmr(at) for at in thresholds], label="MMPMR")
plt.plot(thresholds, [100 * np.mean(impostor >= at) for at in thresholds], label="FMR")
plt.plot(thresholds, [100 * np.mean(genuine < at) for at in thresholds], label="FNMR")
plt.xlabel("Threshold")
plt.ylabel("Rate (%)")
plt.legend()
plt.show()

# %%
# Check
for at in (threshold, *attacks[0]):
    accepted = [sum(each >= at for each in row) for row in attacks]
    assert np.isclose(iapmr(at) * attacks.size, sum(accepted)), "IAPMR counts claims. An equal score passes"
    assert np.isclose(mmpmr(at) * len(attacks), accepted.count(2)), "MMPMR counts morphs that pass twice"
fmr = np.mean(impostor >= threshold)
print(f"Right: FMR {fmr:.1%}, IAPMR {iapmr(threshold):.1%}, MMPMR {mmpmr(threshold):.1%}")

# %% answer
# **Answer.** It does not. FMR is measured on impostors who make no effort, while a morph lies halfway to each
# of its people, so MMPMR is many times FMR. A threshold that stops every morph comes close to the true
# claims, or rejects some. A passport's picture is years old, so its holder scores lower still, and would be
# rejected with the morphs. That is why attacks get a detector of their own.
