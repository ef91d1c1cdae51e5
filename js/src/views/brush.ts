/** A brush as a rectangle of pixels: where it is, how it looks, and the clause that it stands for. */

import { type Axis, extent, outline, type Pen } from "../drawing/axis";
import { brushKey, type Clause, ends, type Interval, inside, intersect } from "../selection";
import type { Store } from "../store";
import type { Region } from "./plot";

/** Left and right, then top and bottom. */
export type Rectangle = [[number, number], [number, number]];

export function axesOf(region: Region): (Axis | undefined)[] {
  return [region.x, region.y];
}

export function keyOf(region: Region): string {
  return brushKey(axesOf(region).flatMap((axis) => (axis ? [axis.column.label] : [])));
}

export function limitsOf({ box }: Region): Rectangle {
  return [
    [box.left, box.left + box.width],
    [box.top, box.top + box.height],
  ];
}

export function brushIn(region: Region, store: Store): Rectangle | undefined {
  const clause = store.clauses[keyOf(region)];
  if (clause?.kind !== "bounds") return;
  const rectangle = limitsOf(region);
  axesOf(region).forEach((axis, side) => {
    const interval = clause.intervals.find(({ label }) => label === axis?.column.label);
    if (!axis || !interval) return;
    const [from, to] = pointsOf(interval, axis, store).map((point) => axis.pixel(point));
    rectangle[side] = [Math.min(from, to), Math.max(from, to)];
  });
  return rectangle;
}

/** A brush made on another scale is shown around the draws that it holds. */
function pointsOf(interval: Interval, { column }: Axis, store: Store): readonly number[] {
  if (interval.scale === column.scale) return ends(interval, column);
  const [made] = store.columns([interval]) ?? [];
  const [low, high] = made ? extent(column.points, intersect([inside(interval, made)]).draws) : [];
  return low !== undefined && high !== undefined && low <= high ? [low, high] : [-Infinity, -Infinity];
}

/** An edge pushed to the end of a value's axis is left open, so that it takes in infinite draws and later fits'. */
export function clauseOf(region: Region, rectangle: Rectangle): Clause {
  const intervals = axesOf(region).flatMap((axis, side): Interval[] => {
    if (!axis) return [];
    const [from, to] = axis.pixels;
    const [near, far] = rectangle[side].toSorted((a, b) => (to > from ? a - b : b - a));
    const end = (pixel: number, limit: number) =>
      Math.abs(pixel - limit) < 0.5 && !region.wheel ? null : axis.value(pixel);
    return [{ label: axis.column.label, scale: axis.column.scale, low: end(near, from), high: end(far, to) }];
  });
  return { kind: "bounds", intervals };
}

export function drawBrush(pen: Pen, [[left, right], [top, bottom]]: Rectangle): void {
  const { context, theme } = pen;
  if (right - left < 0.01 || bottom - top < 0.01) return;
  context.save();
  context.globalAlpha = 0.06;
  context.fillStyle = theme.ink;
  context.fillRect(left, top, right - left, bottom - top);
  context.restore();
  outline(pen, { left, top, width: right - left, height: bottom - top }, theme.ink);
}
