"""Writes pictures as a film, one at a time."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile

import matplotlib
import numpy as np
from PIL import GifImagePlugin, Image

from coldfield.plot.request import PlotError


def write_gif(pictures: Iterator[Image.Image], path: Path, fps: float) -> None:
    """The first picture's colour bars hold every colour, so its palette serves all, and nothing flickers."""
    first = next(pictures)
    palette = first.quantize(256, Image.Quantize.MAXCOVERAGE)
    before = np.full(first.size[::-1], -1)
    with path.open("wb") as file:
        file.writelines(GifImagePlugin.getheader(palette.copy(), info={"loop": 0, "optimize": False})[0])
        for picture in chain([first], pictures):
            frame = picture.quantize(palette=palette, dither=Image.Dither.NONE)
            changed = (now := np.asarray(frame)) != before
            box = Image.fromarray(changed).getbbox() or (0, 0, 1, 1)
            file.writelines(GifImagePlugin.getdata(frame.crop(box), box[:2], duration=1000 / fps))
            before = now
        file.write(b";")


def write_mp4(pictures: Iterator[Image.Image], path: Path, fps: float) -> None:
    program = shutil.which(matplotlib.rcParams["animation.ffmpeg_path"])
    if not program:
        raise PlotError("an .mp4 needs the program ffmpeg; install it, or write a .gif")
    first = next(pictures)
    source = f"-f rawvideo -pix_fmt rgb24 -s {first.width}x{first.height} -framerate {fps} -i pipe:"
    # Players want this pixel format, and it needs even sides.
    target = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2:color=white -pix_fmt yuv420p -loglevel error -y"
    codec = ["-vcodec", matplotlib.rcParams["animation.codec"]]
    command = [program, *source.split(), *codec, *target.split(), path.absolute()]
    with TemporaryFile("w+") as messages:
        with (
            suppress(BrokenPipeError),
            subprocess.Popen(command, stdin=subprocess.PIPE, stderr=messages) as job,
        ):
            assert job.stdin
            job.stdin.writelines(picture.tobytes() for picture in chain([first], pictures))
        if job.wait():
            messages.seek(0)
            raise PlotError(f"ffmpeg failed ({messages.read().strip()}); write a .gif")
