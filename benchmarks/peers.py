"""FaceCR beside each peer, on the same inputs and one thread each, with a check that the answers agree."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import cv2
import numpy as np
from PIL import Image
from skimage.exposure import equalize_hist
from skimage.feature import hog
from sklearn.decomposition import PCA, KernelPCA, sparse_encode
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.common import best_time, heading, real_faces, report, verdict
from benchmarks.lbph import LBPH
from benchmarks.rivals import crc, least_residual, opencv_filter, opencv_gabor, skimage_lbp, spams_src
from facecr_core import bilateral_filter, make_method, run
from facecr_core.classifiers.sparse import SRC
from facecr_core.evaluation.local import prepare
from facecr_core.fitting.store import Store
from facecr_core.images import resize
from facecr_core.papers.presets import PRESETS
from facecr_core.steps.base import ImageStep
from facecr_core.steps.gabor import Gabor
from facecr_core.steps.hog import HOG
from facecr_core.steps.lbp import LBP
from facecr_core.steps.preprocessing import Equalize
from facecr_core.steps.projections import Eigenfaces, GaussianKPCA
from facecr_core.titles import method_title

Job = Callable[[], Any]

their_best = cache(best_time)  # a peer that runs against two of our methods is timed once


def race(job: str, peer: str, ours: Job, theirs: Job, target: float, agreement: Callable[[Any, Any], str]) -> None:
    (our_time, our_answer), (their_time, their_answer) = best_time(ours), their_best(theirs)
    ratio = their_time / our_time
    met = verdict(f"{target}×", ratio >= target)
    report(job, peer, f"{our_time:.3g}", f"{their_time:.3g}", f"{ratio:.2f}×", met, agreement(our_answer, their_answer))


def split(preset: str, size: tuple[int, int]) -> tuple[np.ndarray, ...]:
    """Training images and labels, then test images and labels."""
    spec = PRESETS[preset].spec.replace(size=size)
    experiment = prepare(spec, real_faces("AR" if PRESETS[preset].face_set == "ar" else "CroppedYale"))
    trial = experiment.all_trials[0]
    train, test = (images.load() for images in experiment.images(trial, Store(0)))
    return train, experiment.splitter.targets[trial.part.train], test, experiment.splitter.targets[trial.part.test]


def filters() -> None:
    for size, count in [((60, 43), 1400), ((165, 120), 200)]:
        images = resize(real_faces("AR").images[:count], size)
        for sigma, target in [(1, 0.6 if size == (165, 120) else 0.5), (3, 2), (5, 5)]:
            exact = bilateral_filter(images[:40], sigma, 30, "exact")

            def errors(*answers: np.ndarray, exact: np.ndarray = exact) -> str:
                return "grey levels from the exact sum: {:.2f} and {:.2f}".format(
                    *(np.abs(a[:40] - exact).max() for a in answers)
                )

            jobs = partial(bilateral_filter, images, sigma, 30), partial(opencv_filter, images, sigma, 30)
            race(f"Bilateral filter, {size[0]}×{size[1]}, σs {sigma}", "OpenCV", *jobs, target, errors)


def features() -> None:
    def largest_gap(ours: np.ndarray, theirs: list) -> str:
        return f"values differ by at most {np.abs(ours - np.reshape(theirs, ours.shape)).max():.1g}"

    def correlation(ours: np.ndarray, theirs: list) -> str:
        return f"values correlate to {np.corrcoef(ours.ravel(), np.ravel(theirs))[0, 1]:.3f}"

    for size, count in [((60, 43), 700), ((165, 120), 100)]:
        images, where = resize(real_faces("AR").images[:count], size), f"{size[0]}×{size[1]}"
        peers: list[tuple[str, str, ImageStep, Callable, int, Callable]] = [
            ("Equalisation", "scikit-image", Equalize(), lambda image: 255 * equalize_hist(image), 2, largest_gap),
            ("HOG", "scikit-image", HOG(), partial(hog, cells_per_block=(2, 2)), 4, largest_gap),
            ("LBP", "scikit-image", LBP(), skimage_lbp, 4, lambda *_: "its bins have another order"),
            ("Gabor", "OpenCV", Gabor(), opencv_gabor, 2, correlation),
        ]
        for title, peer, step, theirs, target, agreement in peers:
            some = images[: count // 10] if peer == "OpenCV" else images
            race(
                f"{title}, {where}", peer, partial(step.transform, some), partial(each, theirs, some), target, agreement
            )


def each(function: Callable, images: np.ndarray) -> list:
    return [function(image) for image in images]


def same_decisions(ours: np.ndarray, theirs: np.ndarray) -> str:
    return f"{np.mean(np.asarray(ours) == np.asarray(theirs)):.1%} the same decisions"


def sparse_coding() -> None:
    train, labels, test, _ = split("ar_recognition", (60, 43))
    projection = Eigenfaces().fit(train.reshape(700, -1))
    atoms, probes = (normalize(projection.transform(each.reshape(700, -1))) for each in (train, test))

    def ours(probes: np.ndarray) -> Job:
        return lambda: SRC().fit(atoms, labels).predict(probes)

    def lars(probes: np.ndarray) -> np.ndarray:
        codes = sparse_encode(probes.astype(float), atoms.astype(float), algorithm="lasso_lars", alpha=5e-4)
        return least_residual(atoms, labels, probes, codes)

    title, some = "SRC, AR, 300 dimensions", probes[::4]
    race(title, "SPAMS", ours(probes), partial(spams_src, atoms, labels, probes), 3, same_decisions)
    race(f"{title}, {len(some)} faces", "scikit-learn", ours(some), partial(lars, some), 50, same_decisions)


def projections() -> None:
    def alike(ours: np.ndarray, theirs: np.ndarray) -> str:
        cosines = np.abs((normalize((ours - ours.mean(0)).T) * normalize((theirs - theirs.mean(0)).T)).sum(axis=1))
        return f"first 100 coordinates correlate to {cosines[:100].min():.4f}"

    for size in [(60, 43), (165, 120)]:
        train, test = (each.reshape(700, -1).astype(np.float32) for each in split("ar_recognition", size)[::2])

        def job(model: Any, train: np.ndarray = train, test: np.ndarray = test) -> np.ndarray:
            model.fit_transform(train)
            return model.transform(test)

        where, gamma = f"AR at {size[0]}×{size[1]}", GaussianKPCA().fit(train).gamma_
        race(
            f"Eigenfaces, {where}",
            "scikit-learn",
            partial(job, Eigenfaces()),
            partial(job, PCA(300)),
            4,
            alike,
        )
        theirs = KernelPCA(300, kernel="rbf", gamma=gamma)
        race(f"KPCA, {where}", "scikit-learn", partial(job, GaussianKPCA(center=True)), partial(job, theirs), 2, alike)


def table_script() -> list[np.ndarray]:
    """The AR table as a careful user of the peers would write it: float32, batched, each projection fitted once."""
    faces = real_faces("AR")
    shots, people = faces.attributes["shot"].astype(int), np.unique(faces.labels, return_inverse=True)[1]
    large = faces.images[shots <= 7], faces.images[(shots >= 14) & (shots <= 20)]
    small = [
        np.stack([np.asarray(Image.fromarray(each).resize((43, 60), Image.Resampling.BICUBIC)) for each in side])
        for side in large
    ]
    labels = people[shots <= 7]

    def rows(sides: Any) -> list[np.ndarray]:
        return [side.reshape(len(side), -1).astype(np.float32) for side in sides]

    def eigenfaces(sides: Any) -> list[np.ndarray]:
        axes = PCA(300, random_state=0).fit(rows(sides)[0]).components_
        return [side @ axes.T for side in rows(sides)]

    def lrc(atoms: np.ndarray, probes: np.ndarray) -> np.ndarray:
        return np.argmax(
            [((probes @ np.linalg.qr(atoms[labels == k].T)[0]) ** 2).sum(axis=1) for k in range(100)], axis=0
        )

    plain, filtered = eigenfaces(small), eigenfaces([opencv_filter(side, 1, 5) for side in small])
    train, test = rows(large)
    kernel = KernelPCA(300, kernel="rbf", gamma=0.1 / (2 * train.var(axis=0).sum()))
    coded = lambda a, p: crc(a, labels, p)  # noqa: E731
    methods: list[tuple[Any, Callable]] = [
        (plain, lambda a, p: KNeighborsClassifier(1).fit(a, labels).predict(p)),
        (plain, lrc),
        (plain, lambda a, p: SVC(C=100, kernel="linear").fit(a, labels).predict(p)),
        (plain, lambda a, p: spams_src(a, labels, p)),
        (plain, coded),
        (filtered, coded),
        ((kernel.fit_transform(train), kernel.transform(test)), coded),
    ]
    return [
        method(*(normalize(side[:, :dims]) for side in sides)) for sides, method in methods for dims in (54, 120, 300)
    ]


def whole_table() -> None:
    spec = PRESETS["ar_recognition"].spec
    spec = spec.replace(
        methods=[method.model_dump() for method in spec.methods if method.name not in ("bf_detail_crc", "regional_crc")]
    )

    def ours() -> list[list[int]]:
        return [cell.predicted for cell in run(spec, real_faces("AR")).cells]

    def agreement(ours: list, theirs: list) -> str:
        return same_decisions(np.array(ours[:18]), np.array(theirs[:18])) + " (KCRC aside: their kernel is centred)"

    race("The AR table, 7 methods × 3 dimensions", "a script on all three", ours, table_script, 3, agreement)


def own_methods() -> None:
    for name, preset, size, methods in [
        ("AR", "ar_recognition", (165, 120), ["regional_crc", "elastic_kcrc"]),
        ("Yale B", "yale_by_person", (96, 84), ["regional_crc"]),
    ]:
        data = split(preset, size)

        def accuracy(model: Any, data: tuple = data) -> float:
            return model.fit(*data[:2]).score(*data[2:])

        theirs, agreement = partial(accuracy, LBPH()), "accuracy {:.1%} and {:.1%}".format
        for method in methods:
            ours = partial(accuracy, make_method(method))
            race(f"{method_title(method)}, {name}", "OpenCV LBPH", ours, theirs, 3, agreement)


def robust() -> None:
    train, labels, test, truth = split("ar_recognition", (60, 43))
    seconds, accuracy = best_time(partial(make_method("rrc").fit(train, labels).score, test[::2], truth[::2]))
    each = 1000 * seconds / len(test[::2])
    heading("Job", "A face (ms)", "Target", "Accuracy")
    report("RRC, AR at 60×43", f"{each:.1f}", verdict(6, each <= 6), f"{accuracy:.1%}")


def sweep() -> None:
    levels = [level / 20 for level in range(1, 11)]
    for title, methods in [("the paper's methods", ["kcrc", "kpca_nn", "crc_rls"]), ("Regional CRC", ["regional_crc"])]:
        spec = PRESETS["ar_block"].spec.replace(methods=methods)

        def scores(levels: list[float], spec: Any = spec) -> list:
            rows = run(spec.replace(sweep={"level": levels}), real_faces("AR")).rows
            return [row.score for row in sorted(rows, key=lambda row: row.point)]

        def separately(scores: Callable = scores) -> list:
            return [score for level in levels for score in scores([level])]

        agreement = lambda ours, theirs: "identical" if ours == theirs else "**different**"  # noqa: E731
        race(
            f"10-level block sweep, AR, {title}", "10 separate runs", partial(scores, levels), separately, 2, agreement
        )


def main() -> None:
    cv2.setNumThreads(1)
    heading("Job", "Peer", "FaceCR (s)", "Peer (s)", "Ratio", "Target", "Agreement")
    with threadpool_limits(1):
        for section in (filters, features, sparse_coding, projections, whole_table, own_methods, sweep, robust):
            section()


if __name__ == "__main__":
    main()
