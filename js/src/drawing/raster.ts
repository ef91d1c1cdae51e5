/** An opaque pixel buffer. The loops here and in marks.ts run for every frame of a brush, so they allocate nothing. */

import type { Box, Pen } from "./axis";
import { rgb } from "./theme";

/** A colour as a raster holds it. */
export function packed(colour: string): number {
  const [red, green, blue] = rgb(colour);
  return (255 << 24) | (blue << 16) | (green << 8) | red;
}

/** One packed colour over another. Red and blue are mixed in one multiplication. */
export function over(under: number, colour: number, opacity: number): number {
  const share = (opacity * 256) | 0;
  const redBlue = Math.imul(under & 0xff00ff, 256 - share) + Math.imul(colour & 0xff00ff, share) + 0x800080;
  const green = (under & 0xff00) * (256 - share) + (colour & 0xff00) * share + 0x8000;
  return (255 << 24) | ((redBlue >>> 8) & 0xff00ff) | ((green >>> 8) & 0xff00);
}

export class Raster {
  readonly width: number;
  readonly height: number;
  readonly pixels: Int32Array;

  constructor(private readonly image: ImageData) {
    this.width = image.width;
    this.height = image.height;
    this.pixels = new Int32Array(image.data.buffer);
  }

  static blank({ ratio, theme }: Pen, box: Box): Raster {
    const [width, height] = [box.width, box.height].map((length) => Math.max(1, Math.round(length * ratio)));
    const raster = new Raster(new ImageData(width, height));
    raster.pixels.fill(packed(theme.paper));
    return raster;
  }

  /** A copy, in a new raster or over one of the same size. */
  copy(into = new Raster(new ImageData(this.width, this.height))): Raster {
    into.pixels.set(this.pixels);
    return into;
  }

  /** A copy that has gone `share` of the way to the paper's colour. */
  faded(paper: string, share: number): Raster {
    const [copy, colour] = [this.copy(), packed(paper)];
    for (let at = 0; at < copy.pixels.length; at++) copy.pixels[at] = over(copy.pixels[at], colour, share);
    return copy;
  }

  /** Put it on the canvas, or only its part between two of the canvas's x positions. */
  put({ context, ratio }: Pen, box: Box, from = box.left, to = box.left + box.width): void {
    const [left, top] = [Math.round(box.left * ratio), Math.round(box.top * ratio)];
    context.putImageData(this.image, left, top, (from - box.left) * ratio, 0, (to - from) * ratio + 1, this.height);
  }
}
