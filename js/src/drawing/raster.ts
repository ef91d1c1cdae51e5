/** A pixel buffer that draws are counted into, so that the cost of a frame hardly grows with their number. */

import { type Box, NOWHERE, type Pen } from "./axis";
import { type Rgb, rgb } from "./theme";

/** Draws, their columns and rows in a raster, and their weights. */
export interface Cloud {
  xs: Uint16Array;
  ys: Uint16Array;
  draws: Uint32Array;
  weights?: Float32Array | null;
}

/** One colour, or one for each run of `perChain` draws. */
export interface Paint {
  colours: string[];
  perChain?: number;
  /** How opaque a lone draw is. */
  least: number;
}

const LINES_DRAWN_SINGLY = 3000;
const BINS = 64;

// Weakly held, as each widget has its own copy of this module and a browser never unloads one.
const scratch: WeakRef<Float32Array>[] = [];

function zeros(slot: number, length: number): Float32Array {
  const kept = scratch[slot]?.deref();
  if (kept && kept.length >= length) return kept.subarray(0, length).fill(0);
  const made = new Float32Array(length);
  scratch[slot] = new WeakRef(made);
  return made;
}

export class Raster {
  readonly width: number;
  readonly height: number;

  constructor(private readonly image: ImageData) {
    this.width = image.width;
    this.height = image.height;
  }

  static blank({ ratio, theme }: Pen, box: Box): Raster {
    const image = new ImageData(
      Math.max(1, Math.round(box.width * ratio)),
      Math.max(1, Math.round(box.height * ratio)),
    );
    const [red, green, blue] = rgb(theme.paper);
    new Uint32Array(image.data.buffer).fill((255 << 24) | (blue << 16) | (green << 8) | red);
    return new Raster(image);
  }

  copy(): Raster {
    return new Raster(new ImageData(this.image.data.slice(), this.width, this.height));
  }

  /** A copy that has gone `share` of the way to the paper's colour. */
  faded(paper: string, share: number): Raster {
    const [copy, colour] = [this.copy(), rgb(paper)];
    for (let at = 0; at < this.width * this.height; at++) copy.blend(at, colour, share);
    return copy;
  }

  /** Put it on the canvas, or only its part between two of the canvas's x positions. */
  put({ context, ratio }: Pen, box: Box, from = box.left, to = box.left + box.width): void {
    const [left, top] = [Math.round(box.left * ratio), Math.round(box.top * ratio)];
    context.putImageData(this.image, left, top, (from - box.left) * ratio, 0, (to - from) * ratio + 1, this.height);
  }

  /** A disc for each draw, darker where more of them fall. Rows count upward. */
  dots({ xs, ys, draws, weights }: Cloud, paint: Paint, radius: number): this {
    const { width, height } = this;
    const [counts, ink] = [zeros(0, width * height), zeros(1, width * height)];
    // Where chains overlap, the draw with the highest scrambled number gives the colour, so no chain hides another.
    const perChain = paint.perChain ?? 0;
    const [tops, owners] = [zeros(2, perChain && width * height), zeros(3, perChain && width * height)];
    for (let at = 0; at < draws.length; at++) {
      const draw = draws[at];
      if (xs[draw] === NOWHERE || ys[draw] === NOWHERE) continue;
      const pixel = (height - 1 - ys[draw]) * width + xs[draw];
      counts[pixel] += weights ? weights[draw] : 1;
      if (perChain) {
        const top = ((Math.imul(draw, 0x9e3779b1) >>> 20) << 12) | ((draw / perChain) & 0xfff);
        if (top > tops[pixel]) tops[pixel] = top;
      }
    }
    const reach = Math.ceil(radius - 0.5);
    const side = 2 * reach + 1;
    const disc = new Float32Array(side * side).map((_, at) => {
      const distance = Math.hypot((at % side) - reach, Math.floor(at / side) - reach);
      return Math.min(Math.max(radius + 0.5 - distance, 0), 1);
    });
    for (let pixel = 0; pixel < counts.length; pixel++) {
      const count = counts[pixel];
      if (count === 0) continue;
      const [x, y] = [pixel % width, (pixel / width) | 0];
      const [right, bottom] = [Math.min(x + reach, width - 1), Math.min(y + reach, height - 1)];
      for (let row = Math.max(y - reach, 0); row <= bottom; row++) {
        for (let column = Math.max(x - reach, 0); column <= right; column++) {
          const cover = disc[(row - y + reach) * side + column - x + reach];
          const target = row * width + column;
          if (perChain && (ink[target] === 0 || (cover > 0.5 && tops[pixel] > owners[target]))) {
            owners[target] = tops[pixel];
          }
          ink[target] += count * cover;
        }
      }
    }
    return this.shade(ink, paint, owners);
  }

  /** A polyline for each draw through its row on each axis. Many are binned by their two ends, unless `singly`. */
  lines(
    axes: { x: number; ys: Uint16Array }[],
    cloud: Omit<Cloud, "xs" | "ys">,
    paint: Paint,
    thick: number,
    singly = false,
  ): this {
    const { width, height } = this;
    const ink = zeros(1, width * height);
    const steps = new Float64Array(height + 2);
    for (let gap = 1; gap < axes.length; gap++) {
      const [left, right] = [axes[gap - 1], axes[gap]];
      const [first, span] = [Math.round(left.x), Math.round(right.x) - Math.round(left.x)];
      const { starts, rises, masses } = segments(left.ys, right.ys, cloud, height, singly);
      // Each line covers a stretch of a pixel column. Its ends are marked, and one running sum fills them all in.
      const reaches = rises.map((rise) => Math.max(Math.abs(rise / span), thick) / 2);
      for (let column = 0; column < span && first + column < width; column++) {
        steps.fill(0);
        const along = (column + 0.5) / span;
        for (let line = 0; line < masses.length; line++) {
          const middle = starts[line] + rises[line] * along;
          const low = middle > reaches[line] ? middle - reaches[line] : 0;
          const high = middle + reaches[line] < height ? middle + reaches[line] : height;
          const [below, above, mass] = [low | 0, high | 0, masses[line]];
          steps[below] += mass * (1 - low + below);
          steps[below + 1] += mass * (low - below);
          steps[above] -= mass * (1 - high + above);
          steps[above + 1] -= mass * (high - above);
        }
        for (let row = 0, sum = 0; row < height; row++) {
          sum += steps[row];
          if (sum > 1e-3) ink[(height - 1 - row) * width + first + column] = sum;
        }
      }
    }
    return this.shade(ink, paint, ink.subarray(0, 0));
  }

  private shade(ink: Float32Array, { colours, least }: Paint, owners: Float32Array): this {
    let [total, covered] = [0, 0];
    for (let at = 0; at < ink.length; at++) {
      total += ink[at];
      covered += ink[at] < 1 ? ink[at] : 1;
    }
    const half = Math.max((1.5 * total) / covered, 4);
    const parsed = colours.map(rgb);
    for (let at = 0; at < ink.length; at++) {
      const amount = ink[at];
      if (amount === 0) continue;
      const opacity = least * (amount < 1 ? amount : 1) + ((1 - least) * amount) / (amount + half);
      this.blend(at, parsed[owners.length ? owners[at] & 0xfff : 0], opacity);
    }
    return this;
  }

  private blend(pixel: number, colour: Rgb, opacity: number): void {
    const { data } = this.image;
    const at = 4 * pixel;
    data[at] += (colour[0] - data[at]) * opacity;
    data[at + 1] += (colour[1] - data[at + 1]) * opacity;
    data[at + 2] += (colour[2] - data[at + 2]) * opacity;
  }
}

/** The lines between two axes. One draw of each bin stands for all of it, so a lone outlier is drawn where it is. */
function segments(
  from: Uint16Array,
  to: Uint16Array,
  { draws, weights }: Omit<Cloud, "xs" | "ys">,
  height: number,
  singly: boolean,
) {
  const binned = draws.length > LINES_DRAWN_SINGLY;
  const bins = singly ? height : BINS;
  const count = binned ? bins * bins : draws.length;
  const [sums, members] = [new Float32Array(count), new Uint32Array(count)];
  const binOf = new Uint16Array(height).map((_, row) => (row * bins) / height);
  for (let at = 0; at < draws.length; at++) {
    const draw = draws[at];
    if (from[draw] === NOWHERE || to[draw] === NOWHERE) continue;
    const cell = binned ? binOf[from[draw]] * bins + binOf[to[draw]] : at;
    sums[cell] += weights ? weights[draw] : 1;
    members[cell] = draw;
  }
  const drawn = members.filter((_, cell) => sums[cell] > 0);
  return {
    starts: new Float32Array(drawn.length).map((_, at) => from[drawn[at]] + 0.5),
    rises: new Float32Array(drawn.length).map((_, at) => to[drawn[at]] - from[drawn[at]]),
    masses: sums.filter((sum) => sum > 0),
  };
}
