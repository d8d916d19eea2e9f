"""Face sets: reading them as researchers have them, and saying what is wrong with them."""

from facecr_core.data.dataset import Dataset
from facecr_core.data.labels.choice import ChoiceError
from facecr_core.data.labels.table import TableLine, read_table
from facecr_core.data.limits import LIMITS
from facecr_core.data.loading import DatasetWarning, load_dataset, read_files, read_image, read_path, read_photo
from facecr_core.data.report import Issue
from facecr_core.data.source import Source
from facecr_core.errors import DatasetError

__all__ = [
    "LIMITS",
    "ChoiceError",
    "Dataset",
    "DatasetError",
    "DatasetWarning",
    "Issue",
    "Source",
    "TableLine",
    "load_dataset",
    "read_files",
    "read_image",
    "read_path",
    "read_photo",
    "read_table",
]
