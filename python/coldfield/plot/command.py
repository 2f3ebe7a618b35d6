"""The command line of coldfield-plot."""

import argparse
import json
import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import h5py
import matplotlib
from matplotlib.figure import Figure

from coldfield.plot import animation, figures, paraview, views, vortices
from coldfield.plot.fields import Axis, Field, datasets_in, open_source
from coldfield.plot.overviews import kind_of
from coldfield.plot.panels import Overlay
from coldfield.plot.pictures import save
from coldfield.plot.request import PLOTS, SHOWS, PlotError, Request

PICTURES = (".png", ".pdf", ".svg")
FORMATS = PICTURES + animation.FORMATS + paraview.FORMATS
STYLE: dict[Any, Any] = {
    "axes.formatter.limits": (-3, 5),
    # Labels are plain text, whatever a matplotlibrc says.
    "axes.formatter.use_mathtext": False,
    "text.usetex": False,
    # Hinting changes the length of a text by up to a tenth, and the layout is the same at any resolution.
    "text.hinting": "no_hinting",
}
EXAMPLES = """examples:
  coldfield-plot run.h5                                  an overview, in run.png
  coldfield-plot run.h5 -o run.gif                       its frames as a film
  coldfield-plot run.h5 -o run.vtkhdf                    its frames for ParaView
  coldfield-plot run.h5:/psi --show phase --slice z=0.5  one dataset"""


def numbers(count: int) -> Callable[[str], list[float]]:
    def list_of_numbers(text: str) -> list[float]:
        values = [float(item) for item in text.split(",")]
        if len(values) != count or not all(map(math.isfinite, values)):
            raise argparse.ArgumentTypeError(f"give {count} numbers with commas between them")
        return values

    return list_of_numbers


def parser() -> argparse.ArgumentParser:
    line = argparse.ArgumentParser(
        "coldfield-plot",
        description="Draws any file of Coldfield, or any HDF5 dataset.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    add = line.add_argument
    add("data", nargs="*", metavar="FILE[:/name]", help="a file of vortices marks them on the others")
    add("-o", "--output", type=Path, metavar="FILE", help=f"{' '.join(FORMATS)}")
    add("--plot", choices=PLOTS, help="the kind of picture")
    add("--show", choices=SHOWS, help="of complex data")
    add("--slice", metavar="AXIS=PLACE", help="the nearest entry of any axis, as in z=0 or t=5ms,z=1um")
    add("--column", metavar="AXIS", help="integrate along this axis")
    add("--range", type=numbers(2), metavar="LOW,HIGH", help="of the values, in the file's units")
    add("--window", type=numbers(4), metavar="LEFT,RIGHT,BOTTOM,TOP", help="in the units of the axes")
    add("--log", action="store_true", help="a logarithmic scale of values")
    add("--logx", action="store_true", help="a logarithmic abscissa")
    add("--slope", type=float, metavar="P", help="add a guide line x^P")
    add("--x", metavar="FILE:/name", help="the abscissa of a series")
    add("--no-marks", dest="marks", action="store_false", help="leave vortices unmarked")
    add("--title", metavar="TEXT")
    add("--dpi", type=float, metavar="N", help="default: 130, or 100 for a film")
    add("--fps", type=float, metavar="N", help="frames a second (15)")
    add("--every", type=int, metavar="N", help=f"use every Nth frame (default: up to {animation.MAX_FRAMES})")
    add("--figure", type=json.loads, metavar="JSON", help="the keys of a workflow's figure")
    return line


@contextmanager
def whole_or_absent(path: Path) -> Iterator[Path]:
    if not path.parent.is_dir():
        raise PlotError(f"there is no folder '{path.parent}'; make it, or choose another output")
    temporary = path.with_name(f".{path.stem}.{os.getpid()}.tmp{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def check(request: Request, nodes: list[figures.Node]) -> None:
    """Refuses what would otherwise be ignored, or fill the memory."""
    for name, least, most in (("dpi", 10, 1200), ("fps", 0.1, 100), ("every", 1, 1e9)):
        if (value := getattr(request, name)) is not None and not least <= value <= most:
            raise PlotError(f"{name} must lie within {least:g} to {most:g}, not {value:g}")
    if request.range and not request.range[0] < request.range[1]:
        raise PlotError("the range must rise; give LOW,HIGH")
    if wanted := [cut[0] for cut in views.cuts_of(request)] + ([request.column] if request.column else []):
        datasets = [
            d for node in nodes for d in (datasets_in(node) if isinstance(node, h5py.Group) else [node])
        ]
        known = {a.name for d in datasets if d.size for a in views.with_axis_names(Field.of(d)).all_axes}
        for name in set(wanted) - known:
            raise PlotError(f"there is no axis '{name}'; the data have {', '.join(sorted(known - {''}))}")


def open_data(request: Request, files: ExitStack) -> tuple[list[figures.Node], Overlay | None]:
    """What to draw, and the vortices to mark on it."""
    nodes = [open_source(source, files) for source in request.data]
    check(request, nodes)
    lists = [node for node in nodes if isinstance(node, h5py.Group) and kind_of(node) == "vortices"]
    others = [node for node in nodes if node not in lists]
    if lists and others:
        return others, vortices.Marks(files, lists[0].file) if request.marks else None
    return nodes, vortices.Marks(files) if request.marks and request.plot == "auto" else None


def figure_of(request: Request, files: ExitStack) -> Figure:
    nodes, overlay = open_data(request, files)
    if request.plot == "binder":
        from coldfield.plot import binder  # NumPy's polynomials are slow to import

        return binder.figure_of([node.file for node in nodes], request.title)
    x = figures.fields_of([open_source(request.x, files)], Request())[0] if request.x else None
    return figures.figure_of(nodes, request, Axis.of_values(x.dataset) if x else None, overlay)


def draw(request: Request, output: Path) -> str:
    """Writes the picture or film, and says what it wrote."""
    suffix = output.suffix.lower()
    if suffix not in FORMATS:
        raise PlotError(f"cannot write '{output}'; end its name in {', '.join(FORMATS)}")
    with matplotlib.rc_context(STYLE), whole_or_absent(output) as path, ExitStack() as files:
        if suffix in paraview.FORMATS:
            return f"{output}: {paraview.export(open_data(request, files)[0], request, path)}"
        if suffix in animation.FORMATS:
            nodes, overlay = open_data(request, files)
            return f"{output}: {animation.animate(nodes, request, overlay, path)} frames"
        save(figure_of(request, files), path, request.dpi or 130)
    return str(output)


def main(arguments: list[str]) -> int:
    line = parser()
    given = vars(line.parse_intermixed_args(arguments))
    output, keys = given.pop("output", None), given.pop("figure", {})
    try:
        request = Request(**{key: value for key, value in (keys | given).items() if key != "format"})
    except TypeError as error:
        line.error(f"--figure: {error}")
    if not request.data:
        line.error("name a file")
    try:
        print(draw(request, output or Path(request.data[0].rsplit(":/", 1)[0]).with_suffix(".png")))
    except (PlotError, OSError) as error:
        cause = str(error)
    except KeyError as error:
        cause = f"a file lacks a part that its kind has ({error.args[0]}); name a dataset, as FILE:/name"
    else:
        return 0
    print(f"coldfield-plot: error: {cause}", file=sys.stderr)
    return 1
