/** Chains as lines over their iterations. */

import type { Column } from "../selection";
import type { Store } from "../store";
import type { Axis, Box, Pen, Range } from "./axis";
import { Raster } from "./raster";

/** One chain's value at each iteration, where those up to 0 are warm-up. */
function reader({ fit }: Store, { points, warmup }: Column, chain: number): (iteration: number) => number {
  return (iteration) =>
    iteration > 0 ? points[chain * fit.draws + iteration - 1] : warmup[(chain + 1) * fit.warmup + iteration - 1];
}

/** The range of the finite values between two iterations. */
export function extentBetween(store: Store, column: Column, [first, last]: Range): Range {
  let [low, high] = [Infinity, -Infinity];
  for (const chain of store.chains) {
    const value = reader(store, column, chain);
    for (let iteration = Math.ceil(first); iteration <= last; iteration++) {
      const point = value(iteration);
      if (point < low && point > -Infinity) low = point;
      if (point > high && point < Infinity) high = point;
    }
  }
  return [low, high];
}

/** The chains that are on. Draws that share a pixel column are drawn from their lowest to their highest, so spikes stay. */
export function traces({ ratio, theme }: Pen, store: Store, x: Axis, y: Axis, box: Box, [first, last]: Range): Raster {
  const canvas = new OffscreenCanvas(Math.max(Math.round(box.width * ratio), 1), Math.round(box.height * ratio));
  const context = canvas.getContext("2d", { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
  context.fillStyle = theme.paper;
  context.fillRect(0, 0, canvas.width, canvas.height);
  const perIteration = canvas.width / (x.domain[1] - x.domain[0]);
  const row = (point: number) => Math.min(Math.max((y.pixel(point) - box.top) * ratio, 0.5), canvas.height - 0.5);
  const { chains } = store;
  chains.forEach((chain, place) => {
    const value = reader(store, y.column, chain);
    context.strokeStyle = context.fillStyle = store.fit.colours[chain];
    // Later chains are more transparent, so that the last one drawn does not hide the others.
    context.globalAlpha = Math.max(0.95 / (1 + 0.3 * place), Math.min(0.25 + perIteration / ratio / 4, 0.9));
    context.beginPath();
    let [column, low, high, joined] = [-1, Infinity, -Infinity, false];
    for (let iteration = Math.floor(first); iteration <= Math.ceil(last) + 1; iteration++) {
      const point = iteration > Math.ceil(last) ? Number.NaN : value(iteration);
      const at = (iteration - x.domain[0]) * perIteration;
      if (perIteration >= 0.5) {
        if (!Number.isNaN(point)) context[joined ? "lineTo" : "moveTo"](at, row(point));
        if (!Number.isNaN(point) && perIteration > 8)
          context.fillRect(at - 1.5 * ratio, row(point) - 1.5 * ratio, 3 * ratio, 3 * ratio);
        joined = !Number.isNaN(point);
        continue;
      }
      if (Math.floor(at) !== column || iteration > Math.ceil(last)) {
        if (high >= low) context.fillRect(column, row(high) - ratio / 2, 1, row(low) - row(high) + ratio);
        const previous = iteration > first ? value(iteration - 1) : point;
        [column, low, high] = Number.isNaN(previous)
          ? [Math.floor(at), Infinity, -Infinity]
          : [Math.floor(at), previous, previous];
      }
      if (point < low) low = point;
      if (point > high) high = point;
    }
    context.lineWidth = Math.min(ratio, 1.5); // A thin line takes the canvas's fast path.
    context.stroke();
  });
  return new Raster(context.getImageData(0, 0, canvas.width, canvas.height));
}
