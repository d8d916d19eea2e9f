"""Photographs made of ORL's faces, with their true places."""

import csv

import numpy as np
from PIL import Image

EYES = np.array([28.5 + 49j, 63.5 + 49j])  # about where ORL has them


def scene(face, rng, size=(400, 300), turn=20):
    """The face, turned, scaled and placed at random on a smooth wall; and its eyes there."""
    step = rng.uniform(0.8, 1.3) * np.exp(1j * np.radians(rng.uniform(-turn, turn)))
    centre = complex(*rng.uniform(0.3, 0.7, 2) * size)
    origin, back = 46 + 56j - centre / step, 1 / step
    matrix = back.real, -back.imag, origin.real, back.imag, back.real, origin.imag
    placed = Image.fromarray(face).convert("RGBA").transform(size, Image.AFFINE, matrix, Image.BICUBIC)
    wall = Image.fromarray(rng.integers(30, 110, (3, 4, 3), np.uint8)).resize(size, Image.BICUBIC)
    wall.paste(placed, mask=placed)
    return wall, centre + step * (EYES - 46 - 56j)


def write_photos(folder, orl, people=4, each=4):
    """Returns the rows of a table of eyes."""
    rng, rows = np.random.default_rng(0), []
    for person, shot in np.ndindex(people, each):
        photo, eyes = scene(orl.images[10 * person + shot], rng)
        name = f"s{person + 1}/{shot + 1}.jpg"
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        photo.save(folder / name, quality=95)
        rows.append([name, *eyes.view(float).round(1).tolist()])
    return rows


def write_table(path, header, rows, delimiter=",", encoding="utf-8"):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=delimiter).writerows([header, *rows])
    return path
