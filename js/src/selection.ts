/** Which draws a selection picks. Each comparison here has its twin in selection.py, on the same numbers. */

import type { Bytes } from "./host";

export const ITERATION = "iteration__";

export type Scale = "linear" | "log" | "logit" | "rank";

export interface Quantity {
  label: string;
  scale: Scale;
}

/** A quantity's draws, chain after chain, as `(scaled value - centre) / unit`. */
export interface Column extends Quantity {
  centre: number;
  unit: number;
  mean: number;
  sd: number;
  whole: boolean;
  scales: Scale[];
  points: Float32Array;
  warmup: Float32Array;
}

/** Ends are on `scale`, and null is an open end. */
export interface Interval extends Quantity {
  low: number | null;
  high: number | null;
}

export type Clause =
  { kind: "bounds"; intervals: Interval[] } | { kind: "mask"; id: string; bits: Bytes } | { kind: "divergent" };

export type Clauses = Record<string, Clause>;

/** Some draws, both as a list and as a flag for every draw. */
export interface Subset {
  draws: Uint32Array;
  mask: Uint8Array;
}

/** A brush is known by its quantities, so every view that shows them shows it. */
export function brushKey(labels: string[]): string {
  return JSON.stringify(labels.toSorted());
}

export function ends(interval: Interval, column: Pick<Column, "centre" | "unit">): [number, number] {
  const place = (end: number | null, open: number) => (end === null ? open : (end - column.centre) / column.unit);
  return [place(interval.low, -Infinity), place(interval.high, Infinity)];
}

export function inside(interval: Interval, column: Column): Uint8Array {
  const [low, high] = ends(interval, column);
  const { points } = column;
  const mask = new Uint8Array(points.length);
  for (let at = 0; at < points.length; at++) mask[at] = +(points[at] >= low) & +(points[at] <= high);
  return mask;
}

export function intersect(masks: Uint8Array[]): Subset {
  const mask = masks[0].slice();
  for (const other of masks.slice(1)) for (let at = 0; at < mask.length; at++) mask[at] &= other[at];
  const draws = new Uint32Array(mask.length + 1);
  let count = 0;
  for (let at = 0; at < mask.length; at++) {
    draws[count] = at;
    count += mask[at];
  }
  return { mask, draws: draws.subarray(0, count) };
}
