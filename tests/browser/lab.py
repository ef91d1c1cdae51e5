"""Drive JupyterLab or Notebook 7. Loading the page is the slow part, so one tab serves notebook after notebook."""

import nbformat

from tests.browser.kernel import Kernel, plain_traceback
from tests.browser.pages import VIEWPORT, Tab
from tests.browser.server import PATIENCE

PANEL = "window.jupyterapp.shell.currentWidget"
CONNECTED = f"""() => {{
    const panel = window.jupyterapp && {PANEL};
    const kernel = panel?.sessionContext?.session?.kernel;
    return panel?.context?.isReady && kernel?.connectionStatus === "connected" && kernel.id;
}}"""
RUN_CELL = f"""async ([index, source]) => {{
    const notebook = {PANEL}.content;
    if (index === notebook.widgets.length) notebook.model.sharedModel.addCell({{cell_type: "code"}});
    const cell = notebook.widgets[index];
    if (source !== null) cell.model.sharedModel.setSource(source);
    notebook.deselectAll();
    notebook.activeCellIndex = index;
    const run = window.jupyterapp.commands.execute("notebook:run-cell");
    window.cellRun = run.then(() => (cell.model.toJSON().outputs ?? []).filter(o => o.output_type === "error"));
}}"""
FINISHED = f"""() => Promise.race([
    window.cellRun,
    new Promise((_, fail) => setTimeout(() => fail(new Error("The cell never finished.")), {PATIENCE * 3000})),
])"""


class Lab(Tab):
    """JupyterLab in a tab, with one notebook open at a time."""

    def __init__(self, browser, server, **options):
        super().__init__(browser, **options)
        self.server = server
        self.kernel = None
        self.name = None
        self.n_cells = 0

    def open(self, cells, run=True):
        """Open a new notebook of these cells on a new kernel, and run them. An error in a cell is raised."""
        self.close()
        self.name, self.n_cells = self.server.write_notebook(cells), len(cells)
        self._show()
        self.kernel = Kernel(self.server, self._connected())
        self.kernel.execute("")
        for index in range(self.n_cells if run else 0):
            self.run(index)
        return self

    def run(self, index, source=None, wait=True):
        """Run a cell (again), after replacing its code if `source` is given. Returns its output."""
        self.page.evaluate(RUN_CELL, [index, source])
        if wait:
            errors = self.page.evaluate(FINISHED)
            assert not errors, f"Cell {index} failed:\n{plain_traceback(errors[0])}"
        return self.output(index)

    def add(self, source, wait=True):
        """Append a cell and run it. Returns its output."""
        self.n_cells += 1
        return self.run(self.n_cells - 1, source, wait)

    def output(self, index):
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index).locator(".jp-OutputArea").first

    def execute(self, code):
        self.kernel.execute(code)

    def evaluate(self, expression):
        return self.kernel.evaluate(expression)

    def wait_for(self, expression, timeout=PATIENCE):
        return self.kernel.wait_for(expression, timeout)

    def command(self, name, **arguments):
        """Run one of JupyterLab's commands, such as "notebook:interrupt-kernel"."""
        run = "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(run, [name, arguments])

    def set_theme(self, theme):
        """Switch to "light" or "dark"."""
        name = f"JupyterLab {theme.title()}"
        if self.page.locator("body").get_attribute("data-jp-theme-name") != name:
            self.command("apputils:change-theme", theme=name)
            self.page.wait_for_selector(f'body[data-jp-theme-name="{name}"]', state="attached")
            self.page.wait_for_selector("#jupyterlab-splash", state="detached")
            self.settle()

    def save(self):
        """Save the notebook, and return what is on disk."""
        self.page.evaluate(f"async () => {{ await {PANEL}.context.save() }}")
        return nbformat.read(self.server.folder / self.name, as_version=4)

    def reload(self):
        """Save, and load the page again. The kernel keeps running."""
        self.save()
        self.page.goto("about:blank")
        self._show()
        self._connected()

    def close(self):
        """Close the notebook, stop its kernel, and put the theme and the window back."""
        if self.kernel is None:
            return
        self.kernel.close()
        self.kernel = None
        self.page.mouse.up()
        self.set_theme("light")
        self.page.set_viewport_size(VIEWPORT)
        self.page.evaluate(f"""async () => {{
            const panel = {PANEL};
            await panel.sessionContext.shutdown();
            panel.dispose();
        }}""")

    def _show(self):
        if self.page.url == "about:blank":
            self.page.goto(self.server.address("lab?reset"))
            self.page.wait_for_function("() => window.jupyterapp")
            self.page.evaluate(
                "async () => { await window.jupyterapp.restored; window.jupyterapp.shell.collapseLeft() }"
            )
            self.page.wait_for_selector("#jupyterlab-splash", state="detached")
        self.command("docmanager:open", path=self.name)

    def _connected(self):
        return self.page.wait_for_function(CONNECTED, timeout=PATIENCE * 1000).json_value()


class Notebook7(Lab):
    """Notebook 7, which gives each notebook a page of its own."""

    own_errors = ("(reading 'schema')",)

    def _show(self):
        self.page.goto(self.server.address(f"notebooks/{self.name}"))


class Voila(Tab):
    """A notebook served as an app."""

    own_errors = ("/fontawesome-free@", "/mathjax/")

    def open(self, server, cells):
        self.page.goto(server.address(f"voila/render/{server.write_notebook(cells)}"))
