/** What the kernel sends. A point is a pair of fractions of the frame, rightwards and upwards. */

import type { Box, Range } from "../drawing/axis";
import type { Entry } from "../drawing/legend";
import type { Bytes } from "../host";

export type Point = readonly [number, number];

export interface Scene {
  axes: { label: string; limits: Range; whole: boolean }[];
  legend: Entry[];
  colours: string[];
  divergent: string;
  /** A two-dimensional target: its log density by column, and the levels of its contours, rising. */
  surface?: { values: Bytes; columns: number; rows: number; levels: number[] };
  /** A one-dimensional target. */
  outline?: Point[];
  clickable: boolean;
}

export interface Move {
  path: [Point, Point][];
  proposal: Point;
  position: Point;
  accepted: boolean;
  divergent: boolean;
}

export interface Frame {
  tick: number;
  draws: number;
  /** How long the frame lasts. Only a single step is animated. */
  seconds: number;
  animated: boolean;
  moves: Move[];
  /** x, y and whether it diverged, for each earlier draw, chain after chain. */
  cloud: Bytes;
  /** Left, right and height. */
  bars: [number, number, number][];
  marks: Point[];
}

export function place({ left, top, width, height }: Box, [x, y]: Point): [number, number] {
  return [left + x * width, top + (1 - y) * height];
}

/** The first `share` of a path, by segments, with the last of them cut short. */
export function walked(path: Move["path"], share: number): Move["path"] {
  const length = path.length * Math.min(Math.max(share, 0), 1);
  const whole = path.slice(0, Math.floor(length));
  if (whole.length === path.length) return whole;
  const [from, to] = path[whole.length];
  // A segment that ends far outside the frame would otherwise leave it in the first instant.
  const part = (length - whole.length) / Math.max(1, Math.hypot(to[0] - from[0], to[1] - from[1]));
  return [...whole, [from, [from[0] + part * (to[0] - from[0]), from[1] + part * (to[1] - from[1])]]];
}

/** Where a path first leaves the frame, and the direction in which it goes. */
export function exit(path: Move["path"]): { at: Point; towards: Point } | undefined {
  const inside = (point: Point) => point.every((part) => part >= 0 && part <= 1);
  const leaving = path.find(([from, to]) => inside(from) && !inside(to));
  if (!leaving) return undefined;
  const [from, to] = leaving;
  const towards: Point = [to[0] - from[0], to[1] - from[1]];
  const share = Math.min(...towards.map((step, axis) => (step ? ((step > 0 ? 1 : 0) - from[axis]) / step : Infinity)));
  return { at: [from[0] + share * towards[0], from[1] + share * towards[1]], towards };
}
