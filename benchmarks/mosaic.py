"""CPU time and peak memory of preparing large simulated mosaics.

    uv run python benchmarks/mosaic.py --sides 3750 7500 15000

Each of the five Herschel maps is SIDE pixels square. One file stands in for all five, under five
names, so the disk holds 0.9 GB at the largest size.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from astropy.io import fits

from dustgas_app.data.sky import tangent_wcs
from dustgas_app.physics.bands import HERSCHEL


def write_mosaic(folder: Path, side: int, pixel_size: float) -> None:
    """Noise and a wide Gaussian galaxy, written in strips."""
    header = fits.PrimaryHDU(np.zeros((1, 1), "f4")).header
    header.update(NAXIS1=side, NAXIS2=side, BUNIT="MJy/sr")
    header.update(tangent_wcs((80, -69), pixel_size, reference_pixel=(side / 2,) * 2).to_header())
    profile = np.exp(-0.5 * ((np.arange(side) - side / 2) / (side / 20)) ** 2).astype("f4")
    rng = np.random.default_rng(0)
    paths = [folder / f"{band.name}.fits" for band in HERSCHEL]
    with fits.StreamingHDU(paths[0], header) as stream:
        for rows in np.array_split(profile, side // 250):
            stream.write(
                20 * np.outer(rows, profile) + rng.standard_normal((len(rows), side), "f4")
            )
    for path in paths[1:]:
        path.hardlink_to(paths[0])


def prepare(folder: Path) -> None:
    from dustgas_app import load

    start = time.process_time()
    data = load(folder)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**30 if sys.platform == "darwin" else 2**20
    )
    side = fits.getval(data.sources[0], "NAXIS1")
    each = 1e9 * seconds / (len(data.bands) * side**2)
    print(f"| {side:,} | {len(data):,} | {seconds:.1f} | {each:.0f} | {peak:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sides", type=int, nargs="+", default=[3750, 7500, 15000])
    parser.add_argument("--pixel-size", type=float, default=3.0, help="arcsec")
    parser.add_argument("--prepare", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.prepare:
        prepare(args.prepare)
        return
    print(
        "| side | rows | CPU s | ns per input pixel | peak GiB |\n|---|---|---|---|---|", flush=True
    )
    for side in args.sides:
        with tempfile.TemporaryDirectory() as folder:
            write_mosaic(Path(folder), side, args.pixel_size)
            # A process of its own, so that the peak is this size's alone.
            subprocess.run([sys.executable, __file__, "--prepare", folder], check=True)


if __name__ == "__main__":
    main()
