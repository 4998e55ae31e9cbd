"""Drives the app in Chromium as a user would. Shared by the tests, benchmark and screenshot."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

ROOT = Path(__file__).parents[2]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
PATIENCE = 90  # seconds

HELPERS = """
window.plotView = name => window.Bokeh?.index && [...Bokeh.index.all_views()].find(
  v => v.model.name == name && v.frame && v.el.isConnected && v.el.offsetWidth > 0)
window.plotColumns = (name, layer) => {
  const plot = plotView(name)?.model
  if (!plot) return null
  const items = [...plot.above, ...plot.center].flatMap(part => part.items ?? [])
  const renderer = plot.renderers.find(r => r.name == layer)
    ?? items.find(item => item.label.value == layer)?.renderers[0]
  return renderer ? renderer.data_source.data : null
}
window.onScreen = (name, points) => {
  const view = plotView(name), box = view.canvas_view.el.getBoundingClientRect()
  return points.map(([x, y]) =>
    [box.x + view.frame.x_scale.compute(x), box.y + view.frame.y_scale.compute(y)])
}
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(*command, folder, last=(), **variables):
    """Run `python COMMAND --port N LAST` and yield its URL. It logs to `folder`/server.log."""
    port = free_port()
    log = Path(folder, "server.log")
    environment = os.environ | {"XDG_STATE_HOME": str(Path(folder, "state"))} | variables
    with log.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, *map(str, [*command, "--port", port, *last])],
            cwd=ROOT,
            env=environment,
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + PATIENCE
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield f"http://localhost:{port}"
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()


def dustgas_serve(*arguments, folder):
    command = "-c", "import sys; from dustgas_app.cli import main; sys.exit(main())"
    return serving(*command, "serve", "--no-browser", *arguments, folder=folder)


@contextmanager
def jupyterlab(folder):
    """Yields a function from a notebook's name to its URL. No setting of the user's is touched."""
    token = secrets.token_hex(16)
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", f"--ServerApp.root_dir={folder}"),
        f"--IdentityProvider.token={token}",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.extension_manager=readonly",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    homes = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"
    variables = {name: str(Path(folder, name)) for name in homes} | {"PYTHONPATH": str(ROOT)}
    with serving("-m", "jupyterlab", *options, folder=folder, **variables) as url:
        yield lambda name: f"{url}/doc/tree/{name}?token={token}"


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        yield browser
        browser.close()


class Tab:
    """A page. Console errors, and requests that would need a network, collect in `errors`."""

    def __init__(self, browser, url, size=(1440, 900), *, ready="sky", **options):
        viewport = {"width": size[0], "height": size[1]}
        self.page = page = browser.new_context(viewport=viewport, **options).new_page()
        self.errors = []
        page.set_default_timeout(1000 * PATIENCE)
        page.add_init_script(HELPERS)
        page.on("console", lambda m: m.type == "error" and self.errors.append(m.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", self._requested)
        page.goto(url)
        if ready:
            self.wait_for_plot(ready)

    def _requested(self, request):
        if request.url.startswith("http") and urlsplit(request.url).hostname != "localhost":
            self.errors.append(f"Asked for {request.url}")

    def close(self):
        self.page.context.close()

    def until(self, expression):
        self.page.wait_for_function(expression, polling=50)

    def wait_for_plot(self, name):
        self.until(f"plotView({name!r})?.has_finished()")

    def settle(self, *names):
        """Until these plots are drawn, and their frames and limits have stopped moving."""
        for name in names:
            self.wait_for_plot(name)
        before = None
        while before != (before := [self.on_screen(name, [(1, 1), (2, 2)]) for name in names]):
            self.page.wait_for_timeout(250)

    def wait_for_text(self, selector, text):
        self.page.locator(selector).get_by_text(text).first.wait_for()

    def text(self, selector):
        return " ".join(self.page.locator(f"{selector} > div").first.inner_text().split())

    def press(self, label, *, exact=True):
        self.page.get_by_role("button", name=label, exact=exact).locator(
            "visible=true"
        ).first.click()

    def choose(self, selector, label):
        self.page.locator(f"{selector} select").select_option(label=label)

    def fit(self):
        self.page.locator(".fit button").click()

    def wait_for_fit(self):
        self.wait_for_text(".status", re.compile(r"Converged \(ESS"))

    def column(self, plot, layer, name):
        """A column of a layer, found by its name or its label in the legend."""
        found = f"plotColumns({plot!r}, {layer!r})"
        self.until(found)
        return self.page.evaluate(f"Array.from({found}[{name!r}])")

    def wait_for_count(self, plot, layer, condition):
        self.until(f"plotColumns({plot!r}, {layer!r})?.x.length {condition}")

    def shaded(self):
        """How many pixels of the map are highlighted."""
        return self.page.evaluate("plotColumns('sky', 'shade').image[0].reduce((a, b) => a + b)")

    def axes(self, plot):
        """The labels and limits of x and y."""
        return self.page.evaluate(
            f"""() => {{
              const plot = plotView({plot!r}).model
              return {{
                labels: [plot.below, plot.left].map(side => side[0].axis_label),
                limits: [plot.x_range, plot.y_range].map(range => [range.start, range.end]),
              }}
            }}"""
        )

    def on_screen(self, plot, points):
        points = [[float(x), float(y)] for x, y in points]
        return self.page.evaluate(f"onScreen({plot!r}, {points})")

    def click(self, plot, x, y, **options):
        self.page.mouse.click(*self.on_screen(plot, [(x, y)])[0], **options)

    def trace(self, plot, points):
        """Drag through these points, and leave the button down."""
        first, *rest = self.on_screen(plot, points)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in rest:
            self.page.mouse.move(*point, steps=3)

    def lasso(self, plot, left, right, bottom, top):
        corners = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]
        self.trace(plot, corners)
        self.page.mouse.up()

    def use_tool(self, plot, tool):
        self.page.evaluate(
            f"plotView({plot!r}).model.toolbar.tools.find(t => t.type == {tool!r}).active = true"
        )

    def drop(self, *paths, selector=".drop"):
        self.page.locator(f"{selector} input.filepond--browser").set_input_files(paths)

    def add_path(self, typed):
        self.page.locator(".path input").fill(str(typed))
        self.press("Add")

    def download(self, label, folder):
        with self.page.expect_download() as started:
            self.press(label)
        path = Path(folder, started.value.suggested_filename)
        started.value.save_as(path)
        return path
