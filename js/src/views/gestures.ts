/** Mouse, touch and keyboard on a canvas: make, move, resize and clear brushes in its regions. */

import type { Store } from "../store";
import { axesOf, brushIn, clauseOf, keyOf, limitsOf, type Rectangle } from "./brush";
import type { Region } from "./plot";

type Point = [number, number];

/** For each direction, whether the first and the second edge follow the mouse. */
type Grip = [[boolean, boolean], [boolean, boolean]];

const EDGE = 4;
const CLICK = 3;
const ARROWS: Record<string, Point> = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export const KEYS =
  "N goes to the next panel, B starts a brush, arrows move it, Shift with arrows resizes it, Enter is a click, Escape clears.";

export class Gestures {
  regions: Region[] = [];
  /** The region that keys act on. */
  current = 0;

  private origin = { left: 0, top: 0 };
  private held?: { region: Region; start: Point; rectangle: Rectangle; grip: Grip; fresh: boolean; moved: boolean };

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly store: Store,
    private readonly tip: (text: string | undefined, at: Point) => void,
    private readonly repaint: () => void,
  ) {
    canvas.onpointerdown = (event) => event.button === 0 && this.press(event);
    canvas.onpointermove = (event) => (this.held ? this.pull(this.at(event), false) : this.look(this.at(event)));
    canvas.onpointerup = (event) => this.release(this.at(event));
    canvas.onpointercancel = () => {
      this.held = undefined;
    };
    canvas.onpointerleave = () => tip(undefined, [0, 0]);
    canvas.onkeydown = (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !this.key(event)) return;
      event.preventDefault();
      event.stopPropagation();
    };
    canvas.addEventListener("wheel", (event) => this.under(this.at(event))?.wheel?.(event, this.at(event)[0]), {
      passive: false,
    });
  }

  get brushable(): Region[] {
    return this.regions.filter((region) => region.x || region.y);
  }

  private at(event: MouseEvent): Point {
    // The page may shift during a drag, as a legend above grows. The brush should not jump with it.
    if (!this.held) this.origin = this.canvas.getBoundingClientRect();
    const { left, top } = this.origin;
    return [event.clientX - left, event.clientY - top];
  }

  private under(point: Point): Region | undefined {
    const within = (region: Region, slack: number) =>
      limitsOf(region).every(([low, high], side) => point[side] >= low - slack && point[side] <= high + slack);
    return this.regions.find((it) => within(it, 0)) ?? this.regions.find((it) => within(it, it.reach ?? 2 * EDGE));
  }

  /** What a press at a point would take hold of in the region's brush. */
  private gripAt(region: Region, point: Point): Grip | undefined {
    const brush = brushIn(region, this.store);
    if (!brush) return;
    const axes = axesOf(region);
    if (brush.some(([low, high], side) => axes[side] && (point[side] < low - EDGE || point[side] > high + EDGE)))
      return;
    const edges = brush.map(([low, high], side) => {
      const inward = Math.min(EDGE, (high - low) / 4);
      return [!!axes[side] && point[side] < low + inward, !!axes[side] && point[side] > high - inward];
    });
    return (edges.flat().includes(true) ? edges : axes.map((axis) => [!!axis, !!axis])) as Grip;
  }

  private look(point: Point): void {
    const region = this.under(point);
    const grip = region && this.gripAt(region, point);
    const [west, east, north, south] = grip?.flat() ?? [];
    const corner = `${north ? "n" : south ? "s" : ""}${west ? "w" : east ? "e" : ""}-resize`;
    const held = (west && east) || (north && south) ? "move" : corner;
    this.canvas.style.cursor = !region ? "" : region.drag ? "grab" : grip ? held : "crosshair";
    this.tip(region?.hover?.(...point), point);
  }

  private press(event: PointerEvent): void {
    const start = this.at(event);
    const region = this.under(start);
    if (!region) return;
    this.canvas.setPointerCapture(event.pointerId);
    this.tip(undefined, start);
    this.current = Math.max(this.brushable.indexOf(region), 0);
    const grip = this.gripAt(region, start);
    const axes = axesOf(region);
    const dot = limitsOf(region).map((limits, side) => (axes[side] ? [start[side], start[side]] : limits)) as Rectangle;
    const rectangle = (grip && brushIn(region, this.store)) ?? dot;
    this.held = {
      region,
      start,
      rectangle,
      grip: grip ?? (axes.map((axis) => [false, !!axis]) as Grip),
      fresh: !grip,
      moved: false,
    };
  }

  private pull(point: Point, last: boolean): void {
    if (!this.held) return;
    const { region, start, rectangle, grip } = this.held;
    const by: Point = [point[0] - start[0], point[1] - start[1]];
    this.held.moved ||= Math.hypot(...by) > CLICK;
    if (!this.held.moved) return;
    if (!region.drag) this.store.select(keyOf(region), clauseOf(region, shifted(region, rectangle, grip, by)), last);
    else region.drag(point[0], last);
    this.repaint();
  }

  private release(point: Point): void {
    if (!this.held) return;
    const { region, moved, fresh } = this.held;
    if (moved) this.pull(point, true);
    else if (fresh && brushIn(region, this.store)) this.store.select(keyOf(region), null);
    else region.click?.();
    this.held = undefined;
  }

  /** Returns whether the key meant something here. */
  private key({ key, shiftKey }: KeyboardEvent): boolean {
    const { brushable, store } = this;
    const region = brushable[this.current % brushable.length];
    if (!region) return false;
    const brush = brushIn(region, store);
    if (key.toLowerCase() === "n")
      this.current = (this.current + (shiftKey ? brushable.length - 1 : 1)) % brushable.length;
    else if (key === "Escape" && store.selected !== null) store.select(null, null);
    else if (key === "Delete" || key === "Backspace") store.select(keyOf(region), null);
    else if (key === "Enter" && !shiftKey) region.click?.();
    else if (key.toLowerCase() === "b") {
      const middle = limitsOf(region).map(([low, high]) => [(2 * low + high) / 3, (low + 2 * high) / 3]);
      store.select(keyOf(region), clauseOf(region, middle as Rectangle));
    } else if (key in ARROWS && brush) {
      const by: Point = [(ARROWS[key][0] * region.box.width) / 30, (ARROWS[key][1] * region.box.height) / 30];
      const grip = axesOf(region).map((axis) => [!!axis && !shiftKey, !!axis]) as Grip;
      store.select(keyOf(region), clauseOf(region, shifted(region, brush, grip, by)));
    } else return false;
    this.repaint();
    return true;
  }
}

/** The rectangle with its gripped edges moved, inside the region. A move keeps its size. */
function shifted(region: Region, rectangle: Rectangle, grip: Grip, by: Point): Rectangle {
  return limitsOf(region).map(([least, most], side) => {
    const [[low, high], follows] = [rectangle[side], grip[side]];
    const step = follows[0] && follows[1] ? Math.min(Math.max(by[side], least - low), most - high) : by[side];
    return [low, high].map((edge, at) => Math.min(Math.max(edge + (follows[at] ? step : 0), least), most));
  }) as Rectangle;
}
