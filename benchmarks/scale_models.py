"""1,000 images through every model, each in a process of its own: time and peak memory."""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from rsaflow.models.catalogue import MODELS

MOST_BYTES = 2e9


def write_images(folder, count):
    """The demo's pictures, turned further each time that they are used again."""
    from rsaflow.simulate.pictures import draw_pictures

    pictures, images = draw_pictures(), {}
    for index in range(count):
        turn, which = divmod(index, len(pictures))
        image = pictures[which].image
        images[str(index)] = Path(folder, f"{index}.png")
        image.rotate(31 * turn, fillcolor=image.getpixel((0, 0))).save(images[str(index)])
    return images


def measure(name, images, threads):
    start = time.perf_counter()
    from rsaflow.models.catalogue import ModelSettings
    from rsaflow.models.compute import compute_model

    compute_model(name, images, ModelSettings(threads=threads))
    usage = resource.getrusage(resource.RUSAGE_SELF)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, time.process_time(), peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=1000)
    parser.add_argument("--threads", type=int, default=1)
    options, peaks = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        images = write_images(folder, options.images)
        for name in MODELS:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                wall, cpu, peak = process.submit(measure, name, images, options.threads).result()
            print(f"{name}: {wall:.1f} s ({cpu:.1f} s of CPU), {peak / 1e9:.2f} GB", flush=True)
            peaks.append(peak)
    return max(peaks) >= MOST_BYTES


if __name__ == "__main__":
    sys.exit(main())
