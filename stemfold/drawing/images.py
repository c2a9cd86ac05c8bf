"""A scene as SVG or PNG."""

import io
import warnings
from collections.abc import Iterator
from html import escape
from itertools import zip_longest

from stemfold.drawing.scene import Labels, Lines, Marks, Scene, Shape

_PIXELS_A_POINT = 2.5
_LEAST_LEGIBLE = 2.9  # points; an SVG keeps smaller letters, to be zoomed in on


def svg(scene: Scene) -> str:
    """Its text stays text, to be searched and edited."""
    left, top, width, height = scene.box
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" '
        f'viewBox="{left:g} {top:g} {width:g} {height:.0f}" '
        f'width="{width:g}" height="{height:.0f}" role="img" aria-label="{escape(scene.title)}" '
        'font-family="DejaVu Sans, Verdana, sans-serif">'
        f'<rect x="{left:g}" y="{top:g}" width="{width:g}" height="{height:.0f}" fill="white"/>'
    )
    return "\n".join([head, *("".join(_elements(shape)) for shape in scene.page()), "</svg>\n"])


def _elements(shape: Shape) -> Iterator[str]:
    if isinstance(shape, Lines):
        yield f'<g fill="none" stroke-width="{shape.width:.3g}" stroke-linejoin="round">'
        for path, colour in zip(shape.paths, shape.colours, strict=True):
            points = "%.1f,%.1f " * len(path) % tuple(path.ravel().tolist())
            yield f'<polyline points="{points}" stroke="{colour}"/>'
    elif isinstance(shape, Marks):
        yield "<g>"
        marks = zip_longest(shape.centres.tolist(), shape.radii.tolist(), shape.colours, shape.tips)
        for (x, y), r, colour, tip in marks:
            kind, size = "circle", f'cx="{x:.1f}" cy="{y:.1f}" r="{r:.2f}"'
            if shape.square:
                kind = "rect"
                size = f'x="{x - r:.2f}" y="{y - r:.2f}" width="{2 * r:.2f}" height="{2 * r:.2f}"'
            inside = f"<title>{escape(tip)}</title>" if tip else ""
            yield f'<{kind} {size} fill="{colour}">{inside}</{kind}>'
    else:
        anchor = "middle" if shape.centred else "start"
        yield f'<g font-size="{shape.size:.3g}" text-anchor="{anchor}" pointer-events="none">'
        for (x, y), text, colour in zip(shape.places, shape.texts, shape.colours, strict=True):
            place = f'x="{x:.1f}" y="{_baseline(shape, y):.1f}"'
            yield f'<text {place} fill="{colour}">{escape(text)}</text>'
    yield "</g>"


def png(scene: Scene) -> bytes:
    """Drawn by matplotlib, without pyplot and so without a display."""
    from matplotlib.collections import LineCollection  # slow to import
    from matplotlib.figure import Figure

    left, top, width, height = scene.box
    figure = Figure(figsize=(width / 72, height / 72), dpi=72 * _PIXELS_A_POINT)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, left + width), ylim=(top + height, top))
    axes.set_axis_off()
    for order, shape in enumerate(scene.page()):
        if isinstance(shape, Lines):
            lines = LineCollection(shape.paths, colors=shape.colours, linewidths=shape.width)
            axes.add_collection(lines, autolim=False).set_zorder(order)
        elif isinstance(shape, Marks):
            x, y = shape.centres.T
            marker, areas = "s" if shape.square else "o", (2 * shape.radii) ** 2
            axes.scatter(
                x, y, areas, list(shape.colours), marker=marker, linewidths=0, zorder=order
            )
        elif shape.size >= _LEAST_LEGIBLE:
            style = {"ha": "center" if shape.centred else "left", "parse_math": False}
            for (x, y), text, colour in zip(shape.places, shape.texts, shape.colours, strict=True):
                axes.text(
                    x, _baseline(shape, y), text, style, size=shape.size, c=colour, zorder=order
                )
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(content, format="png", facecolor="white")
    return content.getvalue()


def _baseline(labels: Labels, middle: float) -> float:
    return middle + 0.36 * labels.size
