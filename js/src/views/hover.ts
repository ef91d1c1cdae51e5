/** Name the draw under the mouse. */

import { type Axis, valueText } from "../drawing/axis";
import { type Column, ITERATION } from "../selection";
import type { Store } from "../store";

const REACH = 8;

export function drawNear(
  store: Store,
  across: Axis,
  up: Axis,
  x: number,
  y: number,
  columns: Column[],
): string | undefined {
  const [xs, ys, divergent] = [across.column.points, up.column.points, store.divergent.mask];
  const line = ({ domain, pixels }: Axis, mouse: number) => {
    const slope = (pixels[1] - pixels[0]) / (domain[1] - domain[0]);
    return [slope, pixels[0] - slope * domain[0] - mouse];
  };
  const [[xSlope, xStart], [ySlope, yStart]] = [line(across, x), line(up, y)];
  let [best, nearest] = [-1, REACH ** 2];
  for (const draw of store.shown.draws) {
    // A divergent draw lies on top, so it wins among draws that are about as near.
    const distance = (xs[draw] * xSlope + xStart) ** 2 + (ys[draw] * ySlope + yStart) ** 2 - 6 * divergent[draw];
    if (distance < nearest) [best, nearest] = [draw, distance];
  }
  if (best < 0) return;
  const { chains, draws } = store.fit;
  const flags =
    (divergent[best] ? ", divergent" : "") + (store.flags("treedepth")[best] ? ", at the tree depth limit" : "");
  const values = columns
    .filter(({ label }) => label !== ITERATION)
    .map((column) => `${column.label} = ${valueText(column, best)}`);
  return [`chain ${chains[Math.floor(best / draws)]}, draw ${(best % draws) + 1}${flags}`, ...values].join("\n");
}
