"""Every step, by the name that specs give it. A line here gives a step to the API, specs, links and the app."""

from facecr_core.classifiers.baselines import LRC, SVM, NearestNeighbour
from facecr_core.classifiers.collaborative import CRC, NRC, ProCRC
from facecr_core.classifiers.elastic import ElasticKCRC
from facecr_core.classifiers.regional import RegionalCRC
from facecr_core.classifiers.robust import RRC
from facecr_core.classifiers.sparse import SRC
from facecr_core.errors import SpecError, unknown
from facecr_core.steps.base import Step
from facecr_core.steps.gabor import Gabor
from facecr_core.steps.gradients import GradientCells
from facecr_core.steps.hog import HOG
from facecr_core.steps.lbp import LBP
from facecr_core.steps.lda import LDA
from facecr_core.steps.onnx import OnnxEmbedding
from facecr_core.steps.preprocessing import Bilateral, Equalize, Gamma, Resize, TanTriggs
from facecr_core.steps.projections import Eigenfaces, GaussianKPCA
from facecr_core.steps.random_faces import RandomProjection

STEPS: dict[str, type[Step]] = {
    "bilateral": Bilateral,
    "equalize": Equalize,
    "gamma": Gamma,
    "tan_triggs": TanTriggs,
    "resize": Resize,
    "gabor": Gabor,
    "lbp": LBP,
    "hog": HOG,
    "gradients": GradientCells,
    "onnx": OnnxEmbedding,
    "eigenfaces": Eigenfaces,
    "kpca": GaussianKPCA,
    "lda": LDA,
    "random": RandomProjection,
    "nn": NearestNeighbour,
    "lrc": LRC,
    "svm": SVM,
    "src": SRC,
    "crc": CRC,
    "procrc": ProCRC,
    "nrc": NRC,
    "rrc": RRC,
    "regional_crc": RegionalCRC,
    "elastic_kcrc": ElasticKCRC,
}


def find_step(name: object) -> type[Step]:
    if not isinstance(name, str) or name not in STEPS:
        raise SpecError(unknown("step", name, STEPS))
    return STEPS[name]


def name_of(step: Step) -> str:
    return next(name for name, kind in STEPS.items() if kind is type(step))
