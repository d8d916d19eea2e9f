"""One image file to grey pixels. Formats are recognised by content."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from PIL import ExifTags, Image, ImageOps

from facecr_core.data.greys import Range, as_grey, range_of_files
from facecr_core.data.limits import LimitError, Limits
from facecr_core.data.sources import netpbm
from facecr_core.data.sources.entries import Entry, damage_reported
from facecr_core.errors import DatasetError
from facecr_core.images import Size, resize

READABLE = "PGM, PPM, BMP, PNG, JPEG, GIF, TIFF, WebP or HEIC"
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP")  # Pillow's other decoders stay out of reach
_STARTS = (b"\xff\xd8\xff", b"\x89PNG", b"GIF8", b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_HEIC = (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1")
_FOREIGN = {  # a format's name → where its signature starts, and its signatures
    "AVIF": (4, (b"ftypavi",)),
    "JPEG 2000": (0, (b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51")),
    "JPEG XL": (0, (b"\0\0\0\x0cJXL ", b"\xff\x0a")),
    "Sun raster": (0, (b"\x59\xa6\x6a\x95",)),
    "Photoshop": (0, (b"8BPS",)),
    "DICOM": (128, (b"DICM",)),
}
_HEAD_BYTES = 4096
_WEBP_COST = 4  # Pillow's WebP decoder holds about four copies of a picture
_DAMAGED = "It is damaged or truncated"
_UNSUPPORTED = re.compile(r"(?i)unknown pixel mode|cannot handle|unsupported|not supported|unknown.*compression")
_STRIP = 256


@dataclass(frozen=True)
class Header:
    size: Size  # as displayed, after any EXIF rotation
    has_more_frames: bool = False
    depth: str = ""  # "whole" or "float", for grey values of more than 8 bits


def read_header(entry: Entry, limits: Limits) -> Header | None:
    """Measure an image without decoding it. None if the file is no image at all."""
    with damage_reported(_DAMAGED):
        head = entry.read(_HEAD_BYTES)
        for name, (start, signatures) in _FOREIGN.items():
            if head.startswith(signatures, start):
                raise DatasetError(f"It is in {name} format, which cannot be read. Save it as PNG or JPEG.")
        size = netpbm.size(head)
        is_bmp = head.startswith(b"BM") and b"\0" in head[:18]
        if not (size or is_bmp or head.startswith(_STARTS) or head.startswith(b"WEBP", 8) or head.startswith(_HEIC, 4)):
            return None
        limits.check("image_bytes", entry.size)
        header = (
            Header(size, depth="whole" if netpbm.is_deep(head) else "")
            if size
            else _pillow_header(entry.read(), limits)
        )
    limits.check("pixels_per_image", header.size[0] * header.size[1])
    if 0 in header.size:
        raise DatasetError("It has no pixels.")
    return header


def _open(data: bytes) -> Image.Image:
    if not data.startswith(_HEIC, 4):
        return Image.open(io.BytesIO(data), formats=_FORMATS)
    from pi_heif import HeifImageFile

    return HeifImageFile(io.BytesIO(data))


def _unopened(data: bytes) -> DatasetError:
    """Pillow gives one error for a damaged file and for a valid one of a rare kind. Its plug-ins tell them apart."""
    for name in _FORMATS:
        plugin, accepts = Image.OPEN[name]
        try:
            if accepts and accepts(data[:16]):
                plugin(io.BytesIO(data), "")
        except Exception as error:
            if _UNSUPPORTED.search(str(error)):
                return DatasetError(f"It is a kind of {name} that cannot be read ({error}). Save it as PNG.")
    return DatasetError(f"{_DAMAGED} (its header cannot be read).")


def _depth(image: Image.Image) -> str:
    return {"I": "whole", "F": "float"}.get(image.mode[0], "")


def _pillow_header(data: bytes, limits: Limits) -> Header:
    try:
        image = _open(data)
    except OSError:
        raise _unopened(data) from None
    except Image.DecompressionBombError:
        limits.check("pixels_per_image", limits.pixels_per_image + 1)
        raise
    width, height = image.size
    if image.format == "WEBP" and width * height > (most := limits.pixels_per_image // _WEBP_COST):
        raise LimitError(f"Over the limit of {most:,} pixels per WebP image. Save it smaller, or as JPEG.")
    tags = Image.Image.getexif(image)  # PNG's own getexif decodes the picture
    if image.format == "TIFF":  # its size is already the rotated one, but a tile may be larger than the picture
        limits.check("pixels_per_image", tags.get(ExifTags.Base.TileWidth, 0) * tags.get(ExifTags.Base.TileLength, 0))
    elif tags.get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
        width, height = height, width
    # Phones append previews and depth maps to a HEIC or a JPEG, which Pillow then calls MPO.
    return Header(
        (height, width), image.format not in ("MPO", "HEIF") and getattr(image, "is_animated", False), _depth(image)
    )


def extremes(entry: Entry) -> Range | None:
    """The least and greatest value of a deep image. None if it cannot be read, which `decode` will explain."""
    with suppress(DatasetError), damage_reported(_DAMAGED):
        return _extremes(_image(entry))
    return None


def decode(entry: Entry, size: Size, greys: Range | None = None) -> np.ndarray:
    """The image as uint8 grey of the given size. `read_header` must have accepted it.

    `greys` gives black and white for a deep image; by default they follow from its own values.
    """
    with damage_reported(_DAMAGED):
        return resize(np.asarray(_grey(_image(entry, size), greys))[None], size)[0]


def decode_photo(entry: Entry, greys: Range | None = None) -> Image.Image:
    """The image at its full size, in colour if it is plainly so, else grey."""
    with damage_reported(_DAMAGED):
        image = _image(entry)
        if Image.getmodebase(image.mode) == "L" or image.mode == "LAB" or image.has_transparency_data:
            image = _grey(image, greys)
        image.load()
        return image if image.mode in ("L", "RGB") else image.convert("RGB")


def _image(entry: Entry, size: Size | None = None) -> Image.Image:
    data = entry.read()
    if netpbm.size(data[:_HEAD_BYTES]):
        return netpbm.decode(data)
    image = _open(data)
    if size and image.format != "HEIF":
        image.draft(None, (2 * max(size),) * 2)  # a large JPEG decodes at a fraction of its size
    ImageOps.exif_transpose(image, in_place=True)
    return image


def _grey(image: Image.Image, greys: Range | None) -> Image.Image:
    if _depth(image):
        return _from_deep(image, greys)
    if image.mode == "LAB":
        return image.getchannel("L")
    if not image.has_transparency_data:
        return image if image.mode == "L" else image.convert("L")
    # What lies under a transparent pixel is arbitrary, so show what a viewer shows.
    alpha = (image if "A" in image.getbands() else image.convert("RGBA")).getchannel("A")
    image.info.pop("transparency", None)
    return Image.composite(image.convert("L"), Image.new("L", image.size, 255), alpha)


def _strips(image: Image.Image) -> Iterator[np.ndarray]:
    """NumPy's view of a whole picture would cost two more copies of it."""
    for top in range(0, image.height, _STRIP):
        yield np.asarray(image.crop((0, top, image.width, min(top + _STRIP, image.height))))


def _extremes(image: Image.Image) -> Range:
    ends = np.array([(strip.min(), strip.max()) for strip in _strips(image)], float)
    if not np.isfinite(ends).all():
        raise DatasetError("It holds NaN or infinite values.")
    return ends.min(), ends.max()


def _from_deep(image: Image.Image, greys: Range | None) -> Image.Image:
    """Pillow's conversion would clip these at 255, and it heeds TIFF's WhiteIsZero only up to 8 bits."""
    own = range_of_files(*_extremes(image), is_float=image.mode == "F")
    black, white = greys or own
    if image.format == "TIFF" and image.getexif().get(ExifTags.Base.PhotometricInterpretation) == 0:
        black, white = white, black
    return Image.fromarray(np.vstack([as_grey(strip, black, white) for strip in _strips(image)]))
