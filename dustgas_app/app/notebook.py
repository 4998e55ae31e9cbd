"""Showing a page in a notebook cell, with no network."""

from typing import Any
from urllib.parse import quote

import panel as pn
from bokeh.models import InlineStyleSheet
from panel.io.notebook import replace_inline_css
from panel.io.resources import CDN_DIST, patch_stylesheet


class _InliningCache(dict):
    """Stands in for Panel's cache of stylesheets, and inlines each that it is given."""

    def __setitem__(self, url: str, stylesheet: Any) -> None:
        patch_stylesheet(stylesheet, CDN_DIST)
        inline = replace_inline_css(stylesheet)
        if isinstance(inline, InlineStyleSheet):
            stylesheet.url = f"data:text/css;charset=utf-8,{quote(inline.css)}"
        super().__setitem__(url, stylesheet)


class OfflineViewer(pn.viewable.Viewer):
    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        pn.extension("filedropper", inline=True)
        page: Any = self.__panel__()
        bundle = page._repr_mimebundle_(include, exclude)
        # Panel inlines styles only at first. Redraws, and the theme's hook, would use its CDN.
        page._hooks.clear()
        for model, _ in page._models.values():
            pn.state._stylesheets[model.document] = _InliningCache()
        return bundle
