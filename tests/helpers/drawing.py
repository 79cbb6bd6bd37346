"""Made-up pictures: digits as a shaky hand draws them, and folders of shapes."""

import numpy as np
from PIL import Image, ImageDraw


def arc(x, y, width, height, start, end):
    turns = np.radians(np.linspace(start, end, 14))
    return [*zip(x + width * np.cos(turns), y - height * np.sin(turns), strict=True)]


# The strokes of each digit, in a square from 0 to 1 with y downwards.
STROKES = [
    [arc(0.5, 0.5, 0.32, 0.5, 90, 450)],
    [[(0.55, 0), (0.45, 1)]],
    [[*arc(0.5, 0.27, 0.3, 0.27, 160, -35), (0.15, 1), (0.9, 1)]],
    [arc(0.45, 0.24, 0.3, 0.24, 150, -90) + arc(0.45, 0.74, 0.35, 0.26, 90, -150)],
    [[(0.25, 0), (0.15, 0.55), (0.85, 0.55)], [(0.7, 0), (0.68, 1)]],
    [[(0.85, 0), (0.3, 0), *arc(0.48, 0.69, 0.33, 0.31, 130, -150)]],
    [arc(0.7, 0.7, 0.48, 0.7, 90, 180) + arc(0.5, 0.74, 0.28, 0.26, 180, 540)],
    [[(0.15, 0), (0.85, 0), (0.4, 1)]],
    [arc(0.5, 0.23, 0.25, 0.23, -90, 270), arc(0.5, 0.73, 0.29, 0.27, 90, 450)],
    [[*arc(0.48, 0.25, 0.28, 0.25, 0, 360), (0.68, 1)]],
]


def drawn_digit(digit, random, pen=16, side=280):
    """Dark on white, of any size and in any place."""
    picture = Image.new("L", (side, side), "white")
    size = random.uniform(0.35, 0.85) * side
    corner = random.uniform(0.05 * side, 0.95 * side - size, 2)
    slant = np.array([[random.uniform(0.8, 1.1), 0], [random.uniform(-0.2, 0.1), 1]])
    for stroke in STROKES[digit]:
        points = np.array(stroke) + random.normal(0, 0.012, (len(stroke), 2))
        points = corner + size * ((points - 0.5) @ slant + 0.5)
        ImageDraw.Draw(picture).line(points.ravel().tolist(), "black", pen, joint="curve")
    return picture


def drawn_shape(name, random, side=60):
    """A disc, a square or a triangle of any colour, size and place."""
    picture = Image.new("RGB", (side, side), tuple(random.integers(190, 256, 3)))
    radius = random.uniform(0.18, 0.32) * side
    circle = (*random.uniform(radius, side - radius, 2), radius)
    corners = {"disc": 40, "square": 4, "triangle": 3}[name]
    colour = tuple(random.integers(0, 140, 3))
    ImageDraw.Draw(picture).regular_polygon(tuple(map(float, circle)), corners, fill=colour)
    return picture


def shapes_folder(folder, each, names=("disc", "square", "triangle"), side=60):
    random = np.random.default_rng(0)
    for name in names:
        (folder / name).mkdir(parents=True)
        for number in range(each):
            drawn_shape(name, random, side).save(folder / name / f"{number}.png")
    return folder
