"""Prepare and fit many targets."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = (
        'Each target is a table such as [targets."NGC 891"], with inputs = ["ngc891/*.fits"], any '
        "options of prepare and fit, and columns such as properties.metallicity = 8.6. Options "
        "under [defaults] apply to all."
    )
    parser.add_argument("targets", metavar="TARGETS.toml", help="the list of targets")
    parser.add_argument("--out", metavar="FOLDER", help="default: TARGETS-results, beside it")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster to run on")


def run(args: Namespace) -> int:
    from dustgas_app.survey.run import default_folder, run_survey
    from dustgas_app.survey.table import FAILED, TABLE_NAME, tally

    report = partial(print, flush=True)
    table = run_survey(args.targets, args.out, scheduler=args.scheduler, report=report)
    print(f"{tally(table)}: wrote {TABLE_NAME} in {args.out or default_folder(args.targets)}")
    doubtful = table[~table["converged"]]
    for name, message in doubtful["message"].items():
        print(f"dustgas: {name}: {message}", file=sys.stderr)
    return 2 if (table["status"] == FAILED).any() else 3 if len(doubtful) else 0
