/** Everything around a plot: its link to the store, its canvas and controls, and when it is painted. */

import { outline, type Pen, write } from "../drawing/axis";
import { drawLegend, type Entry, layOut } from "../drawing/legend";
import { PRINT, type Theme, themeOf } from "../drawing/theme";
import { element, type RenderContext } from "../host";
import { Memo } from "../memo";
import type { Store } from "../store";
import { brushIn, drawBrush } from "./brush";
import { adder, axisChips, button, dismissPopovers, refill } from "./controls";
import { Gestures, KEYS } from "./gestures";
import { type Plot, prominentDivergent, type Region, type Scene, type State, type Traits } from "./plot";

const UNREACHABLE =
  "This view cannot reach its draws. Run the cell again. If that does not help, this host cannot link widgets: " +
  "use JupyterLab or Notebook 7, or write a report with post.to_html().";
const SILENT =
  "The kernel is not answering: it is busy or gone. Brushing still works here, but Python does not see it yet.";
const JOINING_MS = 1000;
const PRINT_WIDTH = 720;
const PRINT_RATIO = 3; // 300 dots an inch, at a journal's full width.

export function widget<Options>(make: () => Plot<Options>) {
  return {
    async render(context: RenderContext<Traits<Options>>): Promise<void> {
      const found = await context.host?.getWidget(context.model.get("store")).catch(() => undefined);
      if (context.signal?.aborted) return;
      if (found?.exports) mount(make(), found.exports as Store, context);
      else context.el.append(element("p", { className: "bt-notice" }, UNREACHABLE));
    },
  };
}

function mount<Options>(
  plot: Plot<Options>,
  store: Store,
  { model, el, signal }: RenderContext<Traits<Options>>,
): void {
  const canvas = element("canvas", { tabIndex: 0, role: "application", ariaLabel: `${plot.description} ${KEYS}` });
  const [controls, count] = [element("span", { className: "bt-controls" }), element("span", { role: "status" })];
  const clear = button("Clear", "Clear the selection", () => store.select(null, null));
  const divergent = button("Select divergent", "Select the divergent draws", () =>
    store.select("divergent", { kind: "divergent" }),
  );
  const save = button("PNG", "Save as a PNG figure", () => scene && savePng(plot, scene));
  const bar = element(
    "div",
    { className: "bt-bar" },
    controls,
    element("span", { className: "bt-count" }, count, clear, divergent),
    save,
  );
  const [tip, notice] = [
    element("div", { className: "bt-tip", hidden: true }),
    element("p", { className: "bt-notice" }),
  ];
  const keys = element("p", { className: "bt-keys" }, KEYS);
  const stage = element("div", { className: "bt-stage" }, canvas, tip, keys);
  const root = element("div", { className: `bt-plot bt-themed bt-${plot.name}` }, bar, notice, stage);
  root.dataset.lmSuppressShortcuts = "true"; // JupyterLab would take B, N and the arrows for its own commands.
  el.append(root);
  dismissPopovers(root, signal);

  const [memo, made] = [new Memo(), performance.now()];
  let scene: Scene<Options> | undefined;
  let [due, width] = [false, PRINT_WIDTH];
  let painted: unknown[] = [];
  const schedule = () => {
    if (!due) requestAnimationFrame(update);
    due = true;
  };
  const force = () => {
    painted = [];
    schedule();
  };
  const showTip = (text: string | undefined, [x, y]: number[]) => {
    tip.hidden = !text;
    if (!text) return;
    tip.textContent = text;
    tip.style.left = `${Math.max(x + 14 + tip.offsetWidth > width ? x - 14 - tip.offsetWidth : x + 14, 0)}px`;
    tip.style.top = `${Math.max(y - tip.offsetHeight - 6, 0)}px`;
  };
  const gestures = new Gestures(canvas, store, showTip, force);
  const change = <Name extends "axes" | "options">(name: Name, value: Traits<Options>[Name]) => {
    model.set(name, value);
    model.save_changes();
  };

  function update(): void {
    due = false;
    if (signal.aborted) return;
    // A view is often rendered just before it joins the page. Painting it then, at a guessed width, would be wasted.
    if (!scene && !stage.clientWidth && performance.now() < made + JOINING_MS) {
      schedule();
      return;
    }
    if (!scene) width = stage.clientWidth || width;
    const state: State<Options> = {
      store,
      axes: model.get("axes"),
      options: model.get("options"),
      captions: model.get("captions"),
      setAxes: (axes) => change("axes", axes),
      setOptions: (changed) => change("options", { ...model.get("options"), ...changed }),
    };
    const [columns, selected] = [store.columns(plot.quantities?.(state) ?? state.axes), store.selected];
    notice.textContent = store.silent ? SILENT : "";
    if (!columns || selected === undefined) return;

    const theme = themeOf(root);
    const look = [width, devicePixelRatio, JSON.stringify(theme)];
    const content = [store.shown, selected, store.weights, store.weightsCaption, state.options, state.captions];
    const inputs = [...look, ...content, ...columns];
    if (inputs.length === painted.length && inputs.every((input, at) => input === painted[at])) return;
    painted = inputs;

    const suggestions = model.get("suggestions");
    const box = memo.get("adder", [suggestions], () => adder(suggestions, (add) => model.send({ add })));
    const labels = JSON.stringify([state.axes, state.options, columns.map((column) => column.scales), suggestions]);
    memo.get(
      "controls",
      [labels, store.fit.warmup > 0, store.fit.running, store.fit.running || store.fit.draws],
      () => {
        const editing = [...axisChips(state, columns), box];
        const menu = element("details", { className: "bt-axes", open: root.querySelector("details")?.open });
        menu.append(element("summary", {}, "Axes"), element("div", {}, ...editing));
        refill(controls, () => controls.replaceChildren(menu, ...plot.controls(state)));
      },
    );
    const layers = memo.get("layers", look, () => new Memo());
    scene = { ...state, columns, selected, width, memo: layers };
    const pen = penFor(canvas, devicePixelRatio, theme);
    gestures.regions = draw(plot, pen, scene);
    layers.sweep();
    const current = gestures.brushable[gestures.current];
    if (current && canvas.matches(":focus-visible")) outline(pen, current.box, store.fit.palette.accent, 2);
    count.textContent = tally(scene);
    clear.hidden = !selected;
    divergent.hidden = !!selected || !store.divergent.draws.length;
    root.dataset.selected = `${selected?.draws.length ?? 0}`;
  }

  store.subscribe(schedule, signal);
  for (const trait of ["axes", "options", "captions", "suggestions"]) model.on(`change:${trait}`, force);
  canvas.onfocus = canvas.onblur = force;
  root.ontransitionend = schedule; // views.css gives the colours a transition, so that a new theme announces itself.
  const sizes = new ResizeObserver(() => {
    width = stage.clientWidth || width;
    schedule();
  });
  sizes.observe(stage);
  addEventListener("resize", schedule, { signal });
  const sight = new IntersectionObserver(schedule); // Out of sight there are no transitions.
  sight.observe(stage);
  signal.addEventListener("abort", () => {
    sizes.disconnect();
    sight.disconnect();
    root.remove(); // JupyterLab keeps `el` for ever, and would keep the canvas and its caches with it.
  });
  schedule();
}

function tally<Options>(scene: Scene<Options>): string {
  if (!scene.selected) return "";
  const counts = [scene.selected.draws, prominentDivergent(scene), scene.store.divergent.draws];
  const [selected, held, all] = counts.map(({ length }) => length.toLocaleString("en"));
  return `${selected} selected${all === "0" ? "" : `, ${held} of ${all} divergent`}`;
}

function penFor(canvas: HTMLCanvasElement, ratio: number, theme: Theme): Pen {
  return { context: canvas.getContext("2d") as CanvasRenderingContext2D, ratio, theme };
}

function draw<Options>(plot: Plot<Options>, pen: Pen, scene: Scene<Options>): Region[] {
  const { context, ratio } = pen;
  const { canvas } = context;
  const { store, width } = scene;
  const legend = layOut(pen, [...plot.legend(scene), ...remarks(store)], width);
  const height = scene.columns.length ? plot.height(scene) : 40;
  const [across, down] = [width, height + legend.height].map((length) => Math.round(length * ratio));
  if (canvas.width !== across || canvas.height !== down) {
    Object.assign(canvas, { width: across, height: down });
    Object.assign(canvas.style, { width: `${across / ratio}px`, height: `${down / ratio}px` });
  }
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.fillStyle = pen.theme.paper;
  context.fillRect(0, 0, width + 1, height + legend.height + 1);
  if (!scene.columns.length) {
    write(pen, "Nothing to show yet. Add a parameter under Axes.", 8, 20);
    return [];
  }
  const regions = plot.paint(pen, scene);
  for (const region of regions) {
    const brush = brushIn(region, store);
    if (brush) drawBrush(pen, brush);
  }
  drawLegend(pen, legend, height);
  return regions;
}

/** What a reader of the figure alone has to be told. */
function remarks({ fit, window, weightsCaption }: Store): Entry[] {
  const off = window.off.length ? [`chain ${window.off.map((at) => fit.chains[at]).join(", ")}`] : [];
  const gone = [...off, ...(window.cut ? [`the first ${window.cut} draws`] : [])].join(" and ");
  return [gone && `Left out: ${gone}.`, weightsCaption, fit.running && "Still sampling."].flatMap((text) =>
    text ? [{ text }] : [],
  );
}

function savePng<Options>(plot: Plot<Options>, scene: Scene<Options>): void {
  const canvas = element("canvas");
  draw(plot, penFor(canvas, PRINT_RATIO, PRINT), { ...scene, width: PRINT_WIDTH, memo: new Memo() });
  element("a", { href: canvas.toDataURL("image/png"), download: `${plot.name}.png` }).click();
}
