"""A place to drop files."""

from collections.abc import Callable
from typing import Any

import panel as pn

# Panel's dropper would go on listing files that have been dealt with.
HIDE_DONE = """
.filepond--root { margin: 0; font-size: 14px; height: 62px !important; }
.filepond--drop-label { min-height: 62px !important;
  opacity: 1 !important; transform: none !important; visibility: visible !important; }
.filepond--panel, .filepond--credits,
.filepond--item[data-filepond-item-state="processing-complete"] { display: none; }
.filepond--item { transform: none !important; }
.bk-input { border: 1.5px dashed #8fa3b5; background: #f5f8fb; }
"""


def uploader(receive: Callable[[str, bytes], None], **params: Any) -> pn.widgets.FileDropper:
    """Hands each file to `receive`, with its name, and keeps no copy."""
    dropper = pn.widgets.FileDropper(
        previews=[],
        max_file_size="2000MB",
        sizing_mode="stretch_width",
        margin=0,
        height=64,
        stylesheets=[HIDE_DONE],
        **params,
    )

    def received(_: Any) -> None:
        while dropper.value:
            name, content = dropper.value.popitem()
            receive(name, content.encode() if isinstance(content, str) else content)

    dropper.param.watch(received, "value")
    return dropper
