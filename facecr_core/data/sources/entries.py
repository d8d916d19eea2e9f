"""Folders, archives and uploads as one flat list of files. Nothing is extracted to disk."""

import bz2
import gzip
import io
import lzma
import os
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from facecr_core.data.limits import LONGEST_TEXT, MB, LimitError, Limits
from facecr_core.data.sources.names import IMAGE_SUFFIXES, PACKED_SUFFIXES, clean_path, stem, suffix, without_packing
from facecr_core.errors import DatasetError

_ZIP_UTF8, _ZIP_ENCRYPTED = 0x800, 0x1
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_DATA_SUFFIXES = ("mat", "npy", "csv", "tsv", "txt")
_LINK = "It is a link or a special file, which is not followed. Pack the file itself."
_LONGEST_TAR_HEADER = 16_384


@dataclass(frozen=True)
class Entry:
    """One file, not yet read. Read a list of them in order: going back in a tar.gz unpacks it from the start."""

    name: str  # a relative path with forward slashes
    size: int
    fetch: Callable[[int], bytes]  # gives that many bytes from the start

    def read(self, most: int | None = None) -> bytes:
        # Always with a size: an unbounded read inflates all that a zip member holds, whatever it declares.
        return self.fetch(self.size if most is None else min(most, self.size))


@contextmanager
def damage_reported(message: str) -> Iterator[None]:
    """Turn a decoder's failure into a DatasetError. On damaged input they raise nearly every kind of exception."""
    try:
        yield
    except DatasetError:
        raise
    except Exception as error:
        raise DatasetError(f"{message} ({str(error).rstrip('.') or type(error).__name__}).") from None


def within_limits(entries: Iterable[Entry], limits: Limits) -> list[Entry]:
    """List `entries`, and stop at the first that is past a limit."""
    listed, size = [], 0
    for entry in entries:
        listed.append(entry)
        size += entry.size
        limits.check("files", len(listed))
        limits.check("unpacked_bytes", size)
        if len(entry.name) > LONGEST_TEXT:
            raise LimitError(f"The path '{entry.name[:60]}…' is over the limit of {LONGEST_TEXT} characters.")
    return listed


def file_entry(name: str, path: Path) -> Entry:
    return Entry(name, path.stat().st_size, partial(_read_opened, lambda: path.open("rb")))


def memory_entry(name: str, data: bytes | memoryview) -> Entry:
    return Entry(name, len(data), lambda size: bytes(data[:size]))


def fetched(entry: Entry) -> Entry:
    """Read now, so that any thread can use it later. A fault still shows only then."""
    try:
        with damage_reported("It is damaged or truncated"):
            return memory_entry(entry.name, entry.read())
    except DatasetError as error:
        return _refused(entry.name, str(error))


def folder_entries(root: Path) -> Iterator[Entry]:
    """The files below a local folder. Its links are the owner's own and are followed, except round a loop."""
    for folder, subfolders, names in os.walk(root, onerror=_refuse_folder, followlinks=True):
        here = Path(folder)
        if here != root and here.is_symlink() and any(map(here.samefile, here.absolute().parents)):
            subfolders.clear()
            continue
        prefix = here.relative_to(root).as_posix()
        for name in names:
            path, relative = here / name, clean_path(f"{prefix}/{name}")
            if path.is_file():
                yield file_entry(relative, path)
            else:
                yield _refused(relative, "It is a broken link or a special file.")


def upload_entries(files: Sequence[tuple[str, bytes | memoryview]], limits: Limits) -> Iterator[Entry]:
    """The files of an upload. An archive inside an uploaded folder stays closed, as it does in a local one."""
    for path, data in files:
        name = clean_path(path)
        if "/" in name or not is_archive(name, bytes(data[:512])):
            yield memory_entry(name, data)
        else:
            yield from archive_entries(name, io.BytesIO(data), limits)


def is_archive(name: str, head: bytes) -> bool:
    if head.startswith(b"PK\x03\x04"):
        return suffix(name) not in ("npz", "xlsx", "ods", "docx", "pptx")
    if head.startswith(tuple(_UNPACKERS)):
        return suffix(without_packing(name)) not in (*IMAGE_SUFFIXES, *_DATA_SUFFIXES)
    return head[257:262] == b"ustar" or suffix(name) in ("zip", "tar", "tgz")


def archive_entries(name: str, stream: IO[bytes], limits: Limits) -> Iterator[Entry]:
    """The members of a zip or tar, in a folder named after it: train.zip and test.zip make a split."""
    head = stream.read(6)
    stream.seek(0)
    with damage_reported(f"{name} is damaged, incomplete or not a zip or tar archive"):
        if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):  # the second is an empty zip
            yield from zip_entries(stem(name), stream, limits)
        else:
            yield from _tar_entries(stem(name), _unpacking(stream, head), limits)


def unpacked(entry: Entry, limits: Limits) -> Entry:
    """The one file in a .gz, .bz2 or .xz, as FERET's images come. Any other entry stays as it is."""
    name = without_packing(entry.name)
    if suffix(entry.name) not in PACKED_SUFFIXES or suffix(name) == "tar":
        return entry
    limit = "array_bytes" if suffix(name) in _DATA_SUFFIXES else "image_bytes"

    def opened() -> IO[bytes]:
        limits.check(limit, entry.size)
        data = entry.read()
        if not data.startswith(tuple(_UNPACKERS)):
            raise DatasetError(f"It is not packed as its ending .{suffix(entry.name)} says.")
        return _unpacking(io.BytesIO(data), data)

    size = 0
    try:
        with damage_reported("It is damaged or truncated"), opened() as stream:
            while chunk := stream.read(MB):  # none of these formats states its size
                limits.check(limit, size := size + len(chunk))
    except DatasetError as error:
        return replace(_refused(entry.name, str(error)), size=size)  # what was unpacked still counts
    return Entry(name, size, partial(_read_opened, opened))


def _unpacking(stream: IO[bytes], head: bytes) -> IO[bytes]:
    return next((unpack(stream) for start, unpack in _UNPACKERS.items() if head.startswith(start)), stream)


def zip_entries(folder: str, stream: IO[bytes], limits: Limits) -> Iterator[Entry]:
    if isinstance(stream, io.BytesIO):
        # ZipFile builds an object for every member before it can be asked how many there are.
        limits.check("files", stream.getvalue().count(b"PK\x01\x02"))
    archive = zipfile.ZipFile(stream)
    for member, path in zip(archive.infolist(), _zip_names(archive.infolist()), strict=True):
        if path.endswith(("/", "\\")) and not member.file_size:
            continue
        name = clean_path(f"{folder}/{path}")
        if member.flag_bits & _ZIP_ENCRYPTED:
            yield _refused(name, "It is protected by a password. Zip it without one.")
        elif stat.S_ISLNK(member.external_attr >> 16):
            yield _refused(name, _LINK)
        elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # zipfile inflates its other methods without a bound.
            yield _refused(name, "It is packed by an unusual method. Zip it with the standard one, Deflate.")
        else:
            yield Entry(name, member.file_size, partial(_read_opened, partial(archive.open, member)))


def _zip_names(members: list[zipfile.ZipInfo]) -> list[str]:
    """macOS writes UTF-8 without the flag that says so. Names in any other encoding keep their bytes."""
    # On Windows, zipfile would take a character's second byte for a backslash in `filename`.
    names = [each.filename if each.flag_bits & _ZIP_UTF8 else each.orig_filename.encode("cp437") for each in members]
    try:
        return [name if isinstance(name, str) else name.decode() for name in names]
    except UnicodeError:
        return [name if isinstance(name, str) else name.decode("ascii", "surrogateescape") for name in names]


class _TarHeaders:
    """A stream for tarfile to list, which would otherwise read an extended header of any size into memory."""

    def __init__(self, stream: Any) -> None:
        self._stream, self.seek, self.tell = stream, stream.seek, stream.tell

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _LONGEST_TAR_HEADER:
            raise tarfile.ReadError("oversized header")
        return self._stream.read(size)


def _tar_entries(folder: str, stream: Any, limits: Limits) -> Iterator[Entry]:
    archive: Any = tarfile.TarFile(fileobj=_TarHeaders(stream), encoding="utf-8")  # type: ignore[arg-type]
    count, slices = 0, _Slices(stream)
    while member := archive.next():
        archive.members.clear()
        count += 1
        limits.check("files", count)
        limits.check("unpacked_bytes", archive.offset)
        name = clean_path(f"{folder}/{member.name}")
        if member.isreg() and not member.issparse() and member.size >= 0:
            yield Entry(name, member.size, partial(slices.read, member.offset_data))
        elif not member.isdir():
            yield _refused(name, _LINK)
    # tarfile takes a cut or garbled header for the end, and gzip checks its sum only on reaching its own end.
    if archive.offset != stream.tell() - tarfile.BLOCKSIZE or stream.read(_LONGEST_TAR_HEADER * 64).strip(b"\0"):
        raise tarfile.ReadError("it ends early")


class _Slices:
    """Keeps the last member read, as going back for the rest of it would unpack the archive from its start."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._start, self._data = stream, -1, b""

    def read(self, start: int, size: int) -> bytes:
        if start != self._start:
            self._start, self._data = start, b""
        if size > len(self._data):
            self._stream.seek(start + len(self._data))
            self._data += self._stream.read(size - len(self._data))
        return self._data[:size]


def _read_opened(opener: Callable[[], IO[bytes]], size: int) -> bytes:
    with opener() as stream:
        return stream.read(size)


def _refused(name: str, cause: str) -> Entry:
    """An entry that says why it cannot be read, when it is read: clutter never is."""

    def refuse(_size: int) -> bytes:
        raise DatasetError(cause)

    return Entry(name, 0, refuse)


def _refuse_folder(error: OSError) -> None:
    raise DatasetError(f"Cannot read the folder {error.filename}: {error.strerror}.")
