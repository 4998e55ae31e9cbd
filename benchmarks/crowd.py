"""Twenty Chromium tabs on one server, each fitting its own pixels at the same time.

    uv run python -m benchmarks.crowd [--tabs 20]

The browser shares this machine with the server, so the times are pessimistic.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

import dustgas_app as dg
from dustgas_app.app.server import ABANDONED_AFTER
from dustgas_app.data.writing import save
from tests.app import driver

# Headless tabs all count as visible, and the upload box's idle animation would fill both cores.
REST = """() => {
  const request = requestAnimationFrame
  window.requestAnimationFrame = tick => String(tick).includes("writers") ? 0 : request(tick)
}"""


def pick_above(tab, threshold, count):
    tab.press("More ▾")
    tab.page.locator(".threshold input").fill(str(threshold))
    tab.press("Apply")
    tab.wait_for_text(".fit", f"Fit {count:,} pixels")
    tab.press("Close")


def click_seconds(tab, data, row):
    before, start = tab.page.evaluate("String(plotColumns('sed', 'Data')?.y)"), time.perf_counter()
    tab.click("sky", data.grid.x[row], data.grid.y[row])
    tab.until(f"String(plotColumns('sed', 'Data')?.y) != {before!r}")
    return time.perf_counter() - start


def run(browser, url, data, count):
    (server,) = (child for child in psutil.Process().children() if "serve" in child.cmdline())
    snr = np.mean(data.flux / data.error, axis=1)
    thresholds = np.quantile(snr[data.mask], np.linspace(0.35, 0.6, count)).round(2)
    sizes = [int(np.sum(snr > threshold)) for threshold in thresholds]

    def memory(moment):
        print(f"{moment}: the server holds {server.memory_info().rss / 2**30:.2f} GiB", flush=True)

    tabs = []
    for threshold, size in zip(thresholds, sizes, strict=True):
        tabs.append(driver.Tab(browser, url))
        tabs[-1].page.evaluate(REST)
        pick_above(tabs[-1], threshold, size)
    memory(f"{count} tabs open")
    start = time.perf_counter()
    for tab in tabs:
        tab.fit()
    clicks = [click_seconds(tabs[-1], data, row) for row in np.flatnonzero(data.mask)[::150]]
    print(f"click to SED meanwhile: median {np.median(clicks):.2f} s, worst {max(clicks):.2f} s")
    print(f"the last tab says: {tabs[-1].text('.status')}")
    for tab, size in zip(tabs, sizes, strict=True):
        tab.wait_for_fit()
        tab.wait_for_count("t_beta", "HB", f"== {size}")
        assert not tab.errors, tab.errors
    print(f"each tab has its own fit after {time.perf_counter() - start:.0f} s")
    memory("all fitted")
    for tab in tabs:
        tab.close()
    time.sleep(ABANDONED_AFTER + 30)
    memory("all closed")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tabs", type=int, default=20)
    count, data = parser.parse_args().tabs, dg.simulate("demo")
    dg.precompile(data.select(np.flatnonzero(data.mask)[:800]))  # fills the disk cache
    with (
        TemporaryDirectory() as folder,
        driver.chromium() as browser,
        driver.dustgas_serve(*save(data, Path(folder, "demo.nc")), folder=folder) as url,
    ):
        run(browser, url, data, count)


if __name__ == "__main__":
    main()
