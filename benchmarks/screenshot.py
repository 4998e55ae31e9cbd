"""Regenerate the README's picture: the simulated demo galaxy after a fit.

uv run python -m benchmarks.screenshot
"""

from tempfile import TemporaryDirectory

import numpy as np

import dustgas_app as dg
from tests.app import driver

PICTURE = driver.ROOT / "assets" / "explorer.png"


def main() -> None:
    data = dg.simulate("demo")
    x, y = data.grid.x[data.mask], data.grid.y[data.mask]
    knot = np.argmax(data.flux[data.mask, 0])
    turn = np.linspace(0, 2 * np.pi, 16)
    with (
        TemporaryDirectory() as folder,
        driver.dustgas_serve(folder=folder) as url,
        driver.chromium() as browser,
    ):
        tab = driver.Tab(browser, url, device_scale_factor=1.5)
        tab.fit()
        tab.wait_for_fit()
        tab.settle("sky", "sed", "t_beta")
        tab.trace("sky", np.c_[x[knot] + 3.6 * np.cos(turn), y[knot] + 3.6 * np.sin(turn)])
        tab.page.mouse.up()
        tab.wait_for_count("t_co", "highlight", "> 0")
        # A middling pixel, whose intervals are wide enough to see.
        faint = np.argsort(data.flux[data.mask, 2])[len(x) // 3]
        tab.click("sky", x[faint], y[faint])
        tab.wait_for_text(".sed", f"SED of pixel {np.flatnonzero(data.mask)[faint]}")
        tab.page.mouse.move(0, 0)
        tab.settle("sky", "sed", "t_beta")
        tab.page.screenshot(path=PICTURE)
    print(f"Wrote {PICTURE}")


if __name__ == "__main__":
    main()
