/** Round tick values, and numbers as short text. */

import type { Scale } from "../selection";

export interface Ticks {
  /** Positions are on the scale: logarithms for a log axis. */
  marks: { at: number; text: string }[];
  /** What to append to the axis's name, when ticks are shown less an offset. */
  suffix: string;
}

export function unscale(value: number, scale: Scale): number {
  if (scale === "log") return Math.exp(value);
  return scale === "logit" ? 1 / (1 + Math.exp(-value)) : value;
}

export function format(value: number, digits = 4): string {
  if (!Number.isFinite(value)) return `${value}`.replace("Infinity", "∞").replace("-", "−");
  const rounded = Number(value.toPrecision(digits));
  const plain = rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e6);
  return (plain ? `${rounded}` : rounded.toExponential().replace("+", "")).replaceAll("-", "−");
}

/** At most about `count` ticks between two positions on a scale. */
export function ticks(low: number, high: number, scale: Scale, count: number, whole = false): Ticks {
  if (scale === "rank") {
    return { marks: [0, 0.25, 0.5, 0.75, 1].map((at) => ({ at, text: `${100 * at}%` })), suffix: "" };
  }
  const scaled = (value: number) =>
    scale === "linear" ? value : Math.log(scale === "log" ? value : value / (1 - value));
  if (scale !== "linear") {
    for (const ladder of ladders(low, high, scale, count)) {
      const marks = ladder.filter(({ at }) => at >= low && at <= high);
      if (marks.length >= 2 && marks.length <= count + 1) return { marks, suffix: "" };
    }
  }
  const [from, to] = [unscale(low, scale), unscale(high, scale)];
  const stepFor = (parts: number) => Math.max(roundStep(to / parts - from / parts), whole ? 1 : 0);
  const two = (size: number) => Math.floor(to / size) > Math.ceil(from / size);
  const step = [count, 3, 5].map(stepFor).find(two) ?? stepFor(count);
  const first = Math.ceil(from / step);
  const steps = Array.from({ length: Math.min(Math.floor(to / step) - first + 1, 50) || 0 }, (_, at) => first + at);
  // Ticks such as 1000000000.001 are written as differences from one round number.
  const origin = Math.abs(first) > 1e5 ? Math.round(from / 2 / step / 100 + to / 2 / step / 100) * 100 : 0;
  const marks = steps.map((at) => ({ at: scaled(at * step), text: format((at - origin) * step, 7) }));
  return { marks, suffix: origin ? ` ${origin > 0 ? "−" : "+"} ${format(Math.abs(origin * step), 15)}` : "" };
}

function roundStep(rough: number): number {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * (rough > 6.5 * power ? 10 : rough > 2.6 * power ? 5 : rough > 1.25 * power ? 2 : 1);
}

/** Candidate ticks for a log or logit axis, densest first. */
function ladders(low: number, high: number, scale: Scale, count: number): Ticks["marks"][] {
  const stride = Math.max(1, Math.ceil((high - low) / Math.LN10 / (count + 0.5)));
  const first = Math.floor(low / Math.LN10 / stride) * stride;
  const powers = Array.from({ length: count + 4 }, (_, at) => first + at * stride);
  const mark = (value: number) => ({ at: Math.log(value), text: format(value, 2) });
  if (scale === "log") {
    const multiples = stride > 1 ? [[1]] : [[1, 2, 5], [1, 3], [1]];
    return multiples.map((parts) => powers.flatMap((power) => parts.map((part) => mark(part * 10 ** power))));
  }
  const logit = (power: number) => {
    const tail = power ? 10 ** -Math.abs(power) : 0.5;
    const text = power <= 0 ? format(tail, 2) : power < 4 ? format(1 - tail) : `1−${format(tail, 2)}`;
    return { at: Math.sign(power) * Math.log((1 - tail) / tail), text };
  };
  return [powers.map(logit)];
}
