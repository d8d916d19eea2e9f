"""Finding faces with YuNet (Wu, Peng & Yu 2023)."""

import threading
from typing import NamedTuple

import numpy as np
from PIL import Image

from facecr_core import models
from facecr_core.data.photos.geometry import EYES, MOUTH, Framing, Place
from facecr_core.runtime import opencv

SIDES = (256, 640, 1280)  # a photo is searched at the first of these that shows a face
SURE, LIKELY = 0.8, 0.6  # of the detector's scores
LOOK = Framing((128, 128), Place(64 + 64j, 71 + 0j))
TILT_GAIN = 2  # the detector's landmarks show less than half of a face's tilt
CENTRALITY = 1.5  # a face in the middle counts as e^(1.5 d) times one that is d of the picture away
_FRONTAL = np.concatenate([EYES, MOUTH])


class Found(NamedTuple):
    place: Place | None
    faces: int


class Detector:
    """Threads may share one."""

    def __init__(self) -> None:
        self._model, self._own = np.frombuffer(models.detector(), np.uint8), threading.local()

    def find(self, photo: Image.Image) -> Found:
        """The main face: the largest, or of similar ones the most central."""
        faces = self._search(photo)
        if not faces:
            return Found(None, 0)
        middle, side = complex(*photo.size) / 2, max(photo.size)
        main = max(faces, key=lambda face: abs(face.axis) * np.exp(-CENTRALITY * abs(face.centre - middle) / side))
        first = self._look_again(photo, _tilted_further(main, 1), mirrored=False)
        second = self._look_again(photo, first, mirrored=True)
        return Found(Place(*np.mean([first, second], axis=0)), len(faces))

    def _search(self, photo: Image.Image) -> list[Place]:
        likely: list[Place] = []
        for side in SIDES:
            scale = side / max(photo.size)
            size = max(1, round(scale * photo.width)), max(1, round(scale * photo.height))
            faces = self._detect(photo.resize(size, Image.Resampling.BILINEAR, reducing_gap=1), "search")
            places = {Place(each.centre / scale, each.axis / scale): score for each, score in faces.items()}
            places = {each: score for each, score in places.items() if each.lies_in(photo.size[::-1])}
            if sure := [place for place, score in places.items() if score >= SURE]:
                return sure
            likely = likely or list(places)
            if scale >= 1:
                break
        return likely

    def _look_again(self, photo: Image.Image, place: Place, mirrored: bool) -> Place:
        """On the straightened face, at a size that suits the detector. A mirror image cancels its lean to one side."""
        view = LOOK.cut(photo, place, Image.Resampling.BILINEAR)
        faces = list(self._detect(view.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if mirrored else view, "look"))
        if mirrored:
            faces = [Place(view.width - each.centre.conjugate(), each.axis.conjugate()) for each in faces]
        near = [each for each in faces if abs(each.centre - LOOK.face.centre) < abs(LOOK.face.axis) / 3]
        if not near:
            return place
        centre = LOOK.to_photo(np.array(near[0].centre), place)
        again = _tilted_further(Place(complex(centre), near[0].axis * place.axis / LOOK.face.axis), place.axis)
        return again if again.lies_in(photo.size[::-1]) else place

    def _detect(self, picture: Image.Image, purpose: str) -> dict[Place, float]:
        """With their scores, the best first. Each purpose has a network of its own, as a change of size is slow."""
        networks = vars(self._own)
        if purpose not in networks:
            no_config = np.empty(0, np.uint8)
            networks[purpose] = opencv().FaceDetectorYN.create("onnx", self._model, no_config, picture.size, LIKELY)
        networks[purpose].setInputSize(picture.size)
        rows = networks[purpose].detect(np.asarray(picture.convert("RGB"))[:, :, ::-1].copy())[1]
        return {} if rows is None else {_place(row): row[14] for row in rows.astype(float) if row[3] >= 1}


def _place(row: np.ndarray) -> Place:
    """Eyes and mouth give the centre and tilt. The box gives the size, which they understate in a turned head."""
    points = (row[4:14:2] + 1j * row[5:14:2])[[0, 1, 3, 4]]  # without the nose, which a turned head drags aside
    axis = row[3] * np.exp(1j * np.angle(np.vdot(_FRONTAL - _FRONTAL.mean(), points)))
    return Place(points.mean() - axis * _FRONTAL.mean(), axis)


def _tilted_further(place: Place, expected: complex) -> Place:
    return place._replace(axis=place.axis * np.exp(1j * (TILT_GAIN - 1) * np.angle(place.axis / expected)))
