"""`dustgas serve`."""

import argparse
import secrets
import sys
from pathlib import Path
from typing import Any

from dustgas_app.commands.inputs import add_input_options, options_from
from dustgas_app.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser, required=False)
    add = parser.add_argument_group("server").add_argument
    add("--port", type=int, default=5006, metavar="N", help="default: 5006")
    add("--no-browser", action="store_true", help="do not open a browser tab")
    add("--address", default="127.0.0.1", help="default: this machine only; 0.0.0.0 for all")
    add(
        "--allow-websocket-origin",
        action="append",
        default=[],
        metavar="HOST[:PORT]",
        help="a name that visitors will reach the server by",
    )
    add("--data-folder", metavar="FOLDER", help="the only folder that visitors may read")
    add("--basic-auth", metavar="FILE", help="a JSON file of user names and passwords")
    add("--fits-at-once", type=int, metavar="N", help="default: a quarter of the cores, 2 at least")


def _first_data(args: argparse.Namespace) -> tuple[Any, Any]:
    """What every new tab opens on, and its recipe."""
    from dustgas_app.app import loading
    from dustgas_app.app.access import Access
    from dustgas_app.app.recipe import Recipe
    from dustgas_app.app.workspace import open_workspace

    options = options_from(args)
    if not args.inputs and options:
        raise InputError("Options such as --co need an INPUT: name the dust maps or a table")
    if not args.inputs:
        recipe = Recipe(simulation="demo")
        return recipe.load(), recipe
    if len(args.inputs) == 1 and args.inputs[0].lower().endswith(".zip") and not options:
        return open_workspace(Path(args.inputs[0]).expanduser()), None
    files = []
    for name in [*args.inputs, *([args.co] if args.co else [])]:
        path = Path(name).expanduser()
        files += Access(anywhere=True).files(name) if path.is_dir() else [path.absolute()]
    if args.co:
        options["co"] = str(files[-1])
    recipe = Recipe(files=tuple(dict.fromkeys(map(str, files))), options=options)
    return loading.read(recipe), recipe


def _pages(args: argparse.Namespace) -> dict[str, Any]:
    from dustgas_app.app import server
    from dustgas_app.app.access import Access
    from dustgas_app.survey import is_survey

    access = Access.for_server(args.address, args.allow_websocket_origin, args.data_folder)
    if len(args.inputs) == 1 and is_survey(args.inputs[0]):
        if options_from(args):
            raise InputError("Options such as --co do not apply to a survey's folder")
        return server.survey_routes(args.inputs[0])
    data, recipe = _first_data(args)
    for warning in getattr(data, "warnings", ()):
        print(f"warning: {warning}", file=sys.stderr)
    return server.routes(data, recipe, access)


def run(args: argparse.Namespace) -> int:
    from dustgas_app.app import queues, server

    if not 1 <= args.port <= 65535:
        raise InputError("--port must be from 1 to 65535")
    if args.fits_at_once is not None and args.fits_at_once < 1:
        raise InputError("--fits-at-once must be at least 1")
    if args.basic_auth and not Path(args.basic_auth).is_file():
        raise InputError(f"--basic-auth {args.basic_auth}: there is no such file")
    queues.FITS.workers = args.fits_at_once or queues.FITS.workers
    login = {"basic_auth": args.basic_auth, "cookie_secret": secrets.token_hex(32)}
    server.serve(
        _pages(args),
        address=args.address,
        port=args.port,
        origins=args.allow_websocket_origin,
        show=not args.no_browser,
        **login if args.basic_auth else {},
    )
    return 0
