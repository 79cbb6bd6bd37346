"""Making any picture or drawing into a row, so that it looks like the task's own pictures.

A network knows only what it was shown. MNIST's digits are all light on dark, 20 pixels tall and
centred, so a small dark digit in a corner means nothing to it. Each such habit is measured on the
task's pictures, and a new picture is given those that they share.
"""

import numpy as np
from PIL import Image, ImageFilter

from nnviz.data.pictures.picture_files import Pixels, read_picture, scaled
from nnviz.data.pictures.style import Figure, border_of, box_of, figure_of, ink_on, scatter
from nnviz.data.tasks import Task
from nnviz.engine.arrays import Array
from nnviz.engine.layer import Shape
from nnviz.problems import InputError

DETAIL = 100  # A figure is this many pixels long while its strokes are made wider or thinner.


def row_of(task: Task, picture: Image.Image | Pixels) -> Array:
    """A row like the task's own inputs. The picture may have any size, and ink of any colour."""
    style = task.style
    if style.shape[2] not in (1, 3):
        raise InputError(f"The network takes {style.shape[2]} channels, but a picture has 1 or 3.")
    picture = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    picture = read_picture(picture, style.white)
    if task.frozen_part:
        return task.frozen_part.row_of(picture)
    pixels = scaled(picture, style.shape).astype(float)
    if style.ground is not None:
        pixels = _restyled(picture, pixels[..., 0], style.ground, style.figures)
    return np.asarray(style.low + pixels.ravel() * (style.high - style.low) / 255)


def _restyled(picture: Image.Image, plain: Array, ground: float, figures: Figure | None) -> Array:
    """`plain` is the picture when it is only scaled. That and the result go from 0 to 255."""
    is_negative = abs(np.median(border_of(plain)) / 255 - ground) > 0.5
    if figures is None:
        return 255 - plain if is_negative else plain
    ink = ink_on(plain / 255, ground)
    if not is_negative and ink.max() > 0.5 and _is_among(figure_of(ink), figures):
        return plain
    ink = _framed(_drawn_ink(picture), figures, plain.shape)
    return np.round(255 * (ground + (round(1 - ground) - ground) * ink))


def _is_among(figure: Figure, figures: Figure) -> bool:
    return all(
        ((many.min(axis=0) <= one) & (one <= many.max(axis=0))).all()
        for one, many in zip(figure, figures, strict=True)
    )


def _drawn_ink(picture: Image.Image) -> Array:
    """From 0 for the paper to 1 for the strongest ink, whichever of the two is the darker."""
    grey = np.asarray(picture.convert("L").reduce(1 + max(picture.size) // 800), float)
    border = border_of(grey)
    paper = np.median(border)
    ink = grey - paper if grey.max() - paper > paper - grey.min() else paper - grey
    ink = (ink - 3 * np.median(np.abs(border - paper))).clip(0)  # Photographed paper is uneven.
    return np.asarray(ink / (ink.max() or 1.0))


def _framed(ink: Array, figures: Figure, shape: Shape) -> Array:
    """With the usual size, place and stroke of the figures, in a picture of (height × width)."""
    if not ink.any():
        return np.zeros(shape)
    length, stroke = np.median(figures.length), np.median(figures.stroke)
    ink = _cropped(ink)
    if stroke < 0.3 * length:  # They are drawn with lines, and are not solid things.
        ink = _with_stroke(_resized(ink, DETAIL), DETAIL * stroke / length)
    ink = _resized(ink, length)
    ink /= ink.max()
    if scatter(figures.centre) < scatter(figures.middle):
        corner = figures.centre.mean(axis=0) - figure_of(ink).centre
    else:
        corner = figures.middle.mean(axis=0) - figure_of(ink).middle
    top, left = corner.round().clip(0, np.subtract(shape, ink.shape).clip(0)).astype(int).tolist()
    framed = Image.new("F", (shape[1], shape[0]))
    framed.paste(Image.fromarray(ink), (left, top))
    return np.asarray(framed, float)


def _with_stroke(ink: Array, stroke: float) -> Array:
    """Each pass of a filter adds or takes one pixel on both sides of every line."""
    ink = ink / ink.max()
    passes = round((stroke - float(figure_of(ink).stroke)) / 2)
    picture = Image.fromarray(np.pad(255 * ink, abs(passes)).astype(np.uint8))
    for _ in range(abs(passes)):
        picture = picture.filter(
            (ImageFilter.MaxFilter if passes > 0 else ImageFilter.MinFilter)(3)
        )
    return _cropped(np.asarray(picture) / 255) if picture.getbbox() else ink


def _resized(ink: Array, length: float) -> Array:
    """With its proportions kept."""
    height, width = (max(round(side * length / max(ink.shape)), 1) for side in ink.shape)
    return np.array(Image.fromarray(ink).resize((width, height), Image.Resampling.HAMMING), float)


def _cropped(ink: Array) -> Array:
    (top, left), (bottom, right) = box_of(ink)
    return ink[top:bottom, left:right]
