"""Serving the app: a page for each browser tab, released when the tab goes."""

import logging
from collections.abc import Callable
from typing import Any

import panel as pn
from tornado.websocket import WebSocketClosedError

from dustgas_app.app.access import Access
from dustgas_app.app.explorer import Explorer
from dustgas_app.app.recipe import Recipe
from dustgas_app.app.recovery import forget_old_tabs, remembered
from dustgas_app.errors import InputError

TITLE = "dustgas"
ABANDONED_AFTER = 60  # seconds without a connection, which outlasts a change of network


def _worth_logging(record: logging.LogRecord) -> bool:
    """Panel leaves a traceback for each message that was on its way to a tab as it closed."""
    return not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))


logging.getLogger("asyncio").addFilter(_worth_logging)


def explorer_page(data: Any, recipe: Recipe | None, access: Access, links: dict[str, str]) -> Any:
    """One tab's Explorer. `data` are immutable, so tabs may share them."""
    pn.extension("filedropper", reconnect=True)
    explorer = Explorer(data, recipe=recipe, access=access, links=links)
    page = explorer.__panel__()
    page.append(remembered(explorer.state))
    pn.state.on_session_destroyed(lambda _: explorer.close())
    return page


def learn_page() -> Any:
    from dustgas_app.app.learn import Learn

    return Learn()


def routes(data: Any, recipe: Recipe | None, access: Access) -> dict[str, Callable[[], Any]]:
    """Each page's URL, and the function that builds it."""
    return {
        "/": lambda: explorer_page(data, recipe, access, {"Learn": "learn"}),
        "/learn": learn_page,
    }


def survey_routes(folder: str) -> dict[str, Callable[[], Any]]:
    from dustgas_app.app.survey import SurveyView

    SurveyView(folder)  # so that a damaged table is refused before the server starts
    return {"/": lambda: SurveyView(folder), "/learn": learn_page}


def serve(
    pages: dict[str, Callable[[], Any]],
    *,
    address: str,
    port: int,
    origins: list[str],
    show: bool,
    **options: Any,
) -> None:
    """Run until interrupted. `options` go to Panel's server."""
    local = [f"{host}:{port}" for host in ("localhost", "127.0.0.1")]
    named = [f"{address}:{port}"] if ":" not in address else []
    forget_old_tabs()
    try:
        server = pn.serve(
            pages,  # type: ignore[arg-type]
            address=address,
            port=port,
            websocket_origin=[*local, *named, *origins],
            title=TITLE,
            show=show,
            start=False,
            verbose=False,
            unused_session_lifetime_milliseconds=1000 * ABANDONED_AFTER,
            **options,
        )
    except OSError as error:
        raise InputError(
            f"Cannot listen on {address} port {port} ({error.strerror}): choose another with --port"
        ) from None
    host = "localhost" if address in ("127.0.0.1", "0.0.0.0") else address
    print(f"dustgas is at http://{host}:{port}/ (Ctrl-C stops it)", flush=True)
    server.run_until_shutdown()  # type: ignore[union-attr]
