"""`dustgas compare`."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("fits", nargs="+", type=Path, metavar="FIT", help="two or more saved fits")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="chooses what is hidden")


def run(args: argparse.Namespace) -> int:
    import dustgas_app as dg

    fits = {str(path): dg.open_fit(path) for path in args.fits}
    table = dg.compare_predictions(fits, seed=abs(args.seed))
    table.insert(0, "model", [fits[name].settings.title for name in table.index])
    print(table.to_string(float_format="{:.1f}".format), table.attrs["verdict"], sep="\n")
    return 0 if table["converged"].all() else 3
