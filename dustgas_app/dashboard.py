"""The entry point for `panel serve dustgas_app/dashboard.py [--args --data-folder FOLDER]`."""

import argparse
import sys

import panel as pn

from dustgas_app.app.access import Access
from dustgas_app.app.server import TITLE, explorer_page, learn_page

if __name__.startswith("bokeh_app"):
    # The server's own options say who can reach it, and so what they may read.
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--address")
    parser.add_argument("--allow-websocket-origin", action="append", default=[])
    parser.add_argument("--data-folder")
    options = parser.parse_known_args([word for word in sys.orig_argv if word != "--args"])[0]
    access = Access.for_server(options.address, options.allow_websocket_origin, options.data_folder)
    # One script is one URL, so the lessons go by a query.
    if pn.state.session_args.get("page") == [b"learn"]:
        page = learn_page()
    else:
        page = explorer_page(None, None, access, {"Learn": "?page=learn"})
    page.servable(title=TITLE)
