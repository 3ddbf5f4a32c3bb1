"""What a user would write instead of `assayd classify`: pandas, and PCA-LDA from scikit-learn.

python benchmarks/script.py train TABLE MODEL
python benchmarks/script.py classify MODEL FILE...
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import savgol_filter
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis


def viewed(spectra):
    centred = spectra - spectra.mean(axis=1, keepdims=True)
    return savgol_filter(centred / centred.std(axis=1, keepdims=True), 11, 2, mode="nearest")


def scores_and_misfits(pca, spectra):
    scores = pca.transform(view := viewed(spectra))
    return scores, np.linalg.norm(view - pca.inverse_transform(scores), axis=1)


def train(table, model):
    frame = pd.read_csv(table)
    spectra = frame.drop(columns=["label", "group", "fold"]).to_numpy()
    pca = PCA(10, random_state=0).fit(viewed(spectra))
    scores, misfits = scores_and_misfits(pca, spectra)
    lda = LinearDiscriminantAnalysis().fit(scores, frame["label"].to_numpy(str))
    Path(model).write_bytes(pickle.dumps((pca, lda, 1.5 * misfits.max())))


def classify(model, *files):
    pca, lda, limit = pickle.loads(Path(model).read_bytes())
    for file in files:
        y = pd.read_csv(file, header=None, dtype=float).to_numpy()[:, 1]
        scores, (misfit,) = scores_and_misfits(pca, y[None])
        (shares,) = lda.predict_proba(scores)
        label = lda.classes_[shares.argmax()] if misfit <= limit else None
        print(json.dumps({"file": file, "label": label, "confidence": shares.max()}))


if __name__ == "__main__":
    {"train": train, "classify": classify}[sys.argv[1]](*sys.argv[2:])
