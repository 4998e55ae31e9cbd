"""Showing a page in a notebook cell, with no network."""

from typing import Any

import panel as pn


class OfflineViewer(pn.viewable.Viewer):
    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        pn.extension("filedropper", inline=True)
        page: Any = self.__panel__()
        bundle = page._repr_mimebundle_(include, exclude)
        # At each redraw, the theme's hook would swap the inlined styles for those on a CDN.
        page._hooks.clear()
        return bundle
