"""Write a saved fit's maps, tables and regions."""

import sys
from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("fit", metavar="FIT", help="a file written by `dustgas fit`")
    parser.add_argument("--out", required=True, metavar="FOLDER", help="made if it is missing")


def run(args: Namespace) -> int:
    from dustgas_app.results.export import export_all
    from dustgas_app.results.fit import open_fit

    fit = open_fit(args.fit)
    paths = export_all(fit, args.out)
    print(f"Wrote {', '.join(path.name for path in paths)} in {args.out}")
    if not fit.converged:
        print(fit.verdict, file=sys.stderr)
    return 0 if fit.converged else 3
