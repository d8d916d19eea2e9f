"""A whole study beside a careful script on the peers: 4 datasets × 8 pipelines × 3 training sizes × 10 repeats.

The script is given the same images and splits. It works in float32 and in batches, computes each image's features once,
and fits one PCA for all the classifiers on a split. It reports accuracies alone; FaceCR's time includes its intervals,
paired tests and background control.
"""

from collections.abc import Callable
from time import process_time

import numpy as np
from skimage.exposure import equalize_hist
from skimage.feature import hog
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.common import data_path, heading, report, verdict
from benchmarks.rivals import crc, skimage_lbp, spams_src
from facecr_core import run
from facecr_core.evaluation.experiment import Experiment
from facecr_core.evaluation.local import prepare_all
from facecr_core.evaluation.study_spec import StudySpec
from facecr_core.formats.model import validated

SETS = ["ORL", "Yale", "YaleB", "FERET"]
SIZES, REPEATS, DIMS = (2, 3, 4), 10, 100
PCA_STEP = {"step": "eigenfaces", "dims": DIMS}
PIPELINES = {
    "Eigenfaces, NN": [PCA_STEP, "nn"],
    "Fisherfaces": [PCA_STEP, "lda", {"step": "nn", "unit": False}],
    "Eigenfaces, SVM": [PCA_STEP, "svm"],
    "Eigenfaces, SRC": [PCA_STEP, "src"],
    "Eigenfaces, CRC": [PCA_STEP, "crc"],
    "Equalised, eigenfaces, CRC": ["equalize", PCA_STEP, "crc"],
    "HOG, CRC": ["hog", "crc"],
    "LBP, NN": [{"step": "lbp", "blocks": 4}, "nn"],
}


def study(sets: list[str] = SETS, repeats: int = REPEATS) -> dict:
    return {
        "repeats": repeats,
        "methods": [{"label": label, "steps": steps} for label, steps in PIPELINES.items()],
        "sweep": {"train_per_person": SIZES},
        "datasets": [{"name": name, "path": str(data_path(f"mat/{name}_32x32.mat"))} for name in sets],
    }


def script(experiment: Experiment) -> list[list[float]]:
    """Mean accuracies on one dataset, (pipelines, training sizes)."""
    images, labels = experiment.dataset.images, experiment.splitter.targets

    def described(describe: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        return np.array([describe(image).ravel() for image in images], np.float32)

    pixels, equalised = described(np.asarray), described(equalize_hist)
    hogs = normalize(described(lambda image: hog(image, cells_per_block=(2, 2))))
    lbps = normalize(described(lambda image: skimage_lbp(image, blocks=4)))

    def accuracies(train: np.ndarray, test: np.ndarray) -> list[float]:
        known = labels[train]

        def eigenfaces(rows: np.ndarray) -> list[np.ndarray]:
            axes = PCA(min(DIMS, len(train) - 1), random_state=0).fit(rows[train]).components_
            return [normalize(rows[side] @ axes.T) for side in (train, test)]

        def nearest(atoms: np.ndarray, probes: np.ndarray) -> np.ndarray:
            return KNeighborsClassifier(1, algorithm="brute").fit(atoms, known).predict(probes)

        atoms, probes = eigenfaces(pixels)
        lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.1).fit(atoms, known)
        svm = OneVsRestClassifier(SVC(C=100, kernel="precomputed")).fit(atoms @ atoms.T, known)
        flat_atoms, flat_probes = eigenfaces(equalised)
        answers = [
            nearest(atoms, probes),
            nearest(lda.transform(atoms), lda.transform(probes)),
            svm.predict(probes @ atoms.T),
            spams_src(atoms, known, probes, cholesky=True),
            crc(atoms, known, probes),
            crc(flat_atoms, known, flat_probes),
            crc(hogs[train], known, hogs[test]),
            nearest(lbps[train], lbps[test]),
        ]
        return [100 * np.mean(answer == labels[test]) for answer in answers]

    repeats = range(experiment.spec.repeats)
    by_size = [[accuracies(*experiment.trials(point, r)[0].part) for r in repeats] for point in experiment.points]
    return np.mean(by_size, axis=1).T.tolist()


def main(sets: list[str] = SETS, repeats: int = REPEATS) -> None:
    fields = study(sets, repeats)
    with threadpool_limits(1):
        run(study(["Yale"], 1))  # so that neither side is timed on imports
        start = process_time()
        ours = [[row.score[0] for row in result.rows] for result in run(fields).results]
        middle = process_time()
        theirs = [np.ravel(script(each)) for each in prepare_all(validated(StudySpec, fields).specs)]
        our_time, their_time = middle - start, process_time() - middle
    gaps, ratio = np.abs(np.subtract(ours, theirs)), their_time / our_time
    heading("Job", "FaceCR (s)", "The script (s)", "Ratio", "Target", "Agreement")
    report(
        f"{len(sets)} datasets × {len(PIPELINES)} pipelines × {len(SIZES)} training sizes × {repeats} repeats",
        f"{our_time:.1f}",
        f"{their_time:.1f}",
        f"{ratio:.2f}×",
        verdict("4×", ratio >= 4),
        f"the {gaps.size} accuracies differ by {gaps.mean():.2f} points on average, and {gaps.max():.2f} at most",
    )


if __name__ == "__main__":
    main()
