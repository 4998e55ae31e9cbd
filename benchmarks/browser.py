"""Seconds from a gesture to redrawn plots in Chromium, beside `hv.link_selections`.

    uv run --with shapely python -m benchmarks.browser [--pixels 1600 20000 100000]

Both pages show a map and three scatter plots of one simulated galaxy. The clock runs in the
browser, from the release of the mouse button to the end of those plots' last repaint, or the SED's.
The fit is cut short, since drawing takes as long whether or not it has converged.
"""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import dustgas_app as dg
from tests.app import driver

PAIRS = {"t_beta": ("T", "beta"), "co_ir": ("log_co", "log_s_ir"), "t_co": ("log_co", "T")}
QUIET = 1500  # ms with no repaint, after which the page is taken to have finished

# A plot has answered once one of its data sources has changed and it has then repainted.
STOPWATCH = """names => {
  window.watch = {answered: new Set(), last: 0, start: null}
  const start = () => { watch.start = performance.now() }
  addEventListener("pointerup", start, {capture: true, once: true})
  const data = plot => plot.renderers.map(r => r.data_source.data)
  window.before = Object.fromEntries(names.map(name => [name, data(plotView(name).model)]))
  const prototype = Object.getPrototypeOf(plotView(names[0]))
  if (prototype.timed) return
  const paint = prototype.paint
  prototype.timed = true
  prototype.paint = function () {
    paint.call(this)
    const name = this.model.name
    if (watch.start == null || !(name in before)) return
    if (data(this.model).some((columns, i) => before[name] && columns !== before[name][i]))
      watch.answered.add(name)
    setTimeout(() => { watch.last = performance.now() })  // once the frame has been drawn
  }
}"""


def seconds(tab: driver.Tab, gesture: Callable[[], None], names: list[str]) -> float:
    """From the gesture's release of the mouse button until each of these plots has answered."""
    tab.page.evaluate(STOPWATCH, names)
    gesture()
    tab.until(f"watch.answered.size == {len(names)} && performance.now() - watch.last > {QUIET}")
    return tab.page.evaluate("watch.last - watch.start") / 1000


def lasso_times(tab: driver.Tab, fit: dg.Fit, repeats: int) -> list[float]:
    """Each lasso takes about a quarter of the pixels."""
    x, y = fit.data.grid.x[fit.pixels], fit.data.grid.y[fit.pixels]
    times = []
    for shift in np.linspace(-10, 10, repeats + 1):
        (left, right), (low, high) = (np.percentile(at, [25 + shift, 75 + shift]) for at in (x, y))
        lasso = partial(tab.lasso, "sky", left, right, low, high)
        times.append(seconds(tab, lasso, ["sky", *PAIRS]))
    return times[1:]


def click_times(tab: driver.Tab, fit: dg.Fit, repeats: int) -> list[float]:
    grid, rows = fit.data.grid, np.random.default_rng(0).permutation(fit.pixels)[: repeats + 1]
    clicks = (partial(tab.click, "sky", grid.x[row], grid.y[row]) for row in rows)
    return [seconds(tab, click, ["sed", "residuals"]) for click in clicks][1:]


def serve_link_selections(path: str, port: int) -> None:
    """The baseline, on the canvas backend: without a GPU, WebGL would be several times slower."""
    import holoviews as hv
    import panel as pn

    hv.extension("bokeh")
    hv.renderer("bokeh").webgl = False
    fit = dg.open_fit(path)
    table = fit.pixel_draws.mean("sample").to_dataframe()
    table = table.assign(x=fit.data.grid.x[fit.pixels], y=fit.data.grid.y[fit.pixels])

    def name_figure(name: str, plot: object, _: object) -> None:
        plot.state.name = name

    def page() -> pn.pane.HoloViews:
        look = {"size": 3, "width": 440, "height": 340, "active_tools": ["lasso_select"]}
        plots = [
            hv.Points(hv.Dataset(table), list(axes)).opts(
                **look, hooks=[partial(name_figure, name)]
            )
            for name, axes in ({"sky": ("x", "y")} | PAIRS).items()
        ]
        return pn.pane.HoloViews(hv.link_selections(hv.Layout(plots).cols(2)))

    pn.serve(page, address="127.0.0.1", port=port, websocket_origin=f"localhost:{port}", show=False)


def measure(browser: object, pixels: int, repeats: int, folder: Path) -> dict[str, float]:
    fit = dg.fit(dg.simulate("demo", pixels=pixels), max_sweeps=60)
    fit.save(path := folder / f"{pixels}.nc")
    times = {}
    with driver.dustgas_serve(path, folder=folder) as url:
        tab = driver.Tab(browser, url)
        tab.settle("sky", "sed", *PAIRS)
        times["lasso"] = lasso_times(tab, fit, repeats)
        times["click to SED"] = click_times(tab, fit, repeats)
        tab.close()
    with driver.serving("-m", __spec__.name, "--baseline", path, folder=folder) as url:
        tab = driver.Tab(browser, url)
        tab.settle("sky", *PAIRS)
        times["link_selections"] = lasso_times(tab, fit, repeats)
        tab.close()
    medians = {name: float(np.median(values)) for name, values in times.items()}
    return medians | {"speed-up": medians["link_selections"] / medians["lasso"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pixels", type=int, nargs="+", default=[1600, 20_000, 100_000])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--baseline", help=argparse.SUPPRESS)
    parser.add_argument("--port", type=int, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.baseline:
        return serve_link_selections(args.baseline, args.port)
    if find_spec("shapely") is None:
        sys.exit("link_selections needs shapely: run this with `uv run --with shapely`")
    print(f"Median seconds of {args.repeats}")
    with TemporaryDirectory() as folder, driver.chromium() as browser:
        for pixels in args.pixels:
            row = measure(browser, pixels, args.repeats, Path(folder))
            print(
                f"{pixels:,} pixels:", *(f"{name} {x:.3f};" for name, x in row.items()), flush=True
            )


if __name__ == "__main__":
    main()
