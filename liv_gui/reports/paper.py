"""What Heusch and Marcel report in "A novel statistical generative model dedicated to face recognition"."""

PROTOCOLS = ("XM2VTS LP1", "BANCA Mc", "BANCA Ua", "BANCA Ud", "BANCA P")

# Tables 1 and 2: HTER in percent on each of PROTOCOLS, with automatic registration.
HTER = {
    "eigenfaces": (27.29, 18.85, 32.18, 30.03, 26.49),
    "fisherfaces": (28.19, 21.38, 31.67, 32.08, 29.27),
    "gmm": (12.61, 7.33, 34.76, 33.95, 28.83),
    "hmm": (13.64, 8.01, 21.67, 21.54, 16.84),
    "p2dhmm": (2.56, 2.40, 13.49, 15.29, 12.61),
    "bnface": (5.53, 3.85, 19.94, 13.56, 12.70),
}

# Section 6.2: BNFace on XM2VTS LP1 with manual landmarks.
MANUAL_HTER = 3.95

# Table 3, on BANCA with a 2.6 GHz Athlon: seconds of training, adaptation and a claim; client parameters.
COSTS = {
    "p2dhmm": (3520, 220.2, 9.8, 73_726),
    "bnface": (1499, 50.2, 2, 6345),
}
