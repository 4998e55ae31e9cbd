"""The `dustgas` command. Exit status: 0 done, 2 bad input, 3 written but not converged."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from dustgas_app.errors import InputError

COMMANDS = {
    "serve": "open the dashboard",
    "prepare": "write the matched pixel table that a fit would use",
    "fit": "fit maps or a table, and write a netCDF file",
    "compare": "score saved fits of one dataset by held-out prediction",
    "survey": "prepare and fit each target of a TOML file",
    "export": "write a saved fit's maps and tables",
    "simulate": "write a simulated dataset",
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(
        prog="dustgas", description="Hierarchical Bayesian fits of dust emission and CO."
    )
    parser.add_argument("--version", action="version", version=version("dustgas-app"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose)
        if name in arguments[:1]:  # importing the others would only slow the start
            module = import_module(f"dustgas_app.commands.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(arguments)
    try:
        return int(args.run(args))
    except InputError as error:
        print(f"dustgas: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
