/** What lies under the moves: the target, its axes, and the draws so far. */

import { floats } from "../codec";
import { Axis, type Box, drawTicks, fill, outline, type Pen, write } from "../drawing/axis";
import { mix, rgb } from "../drawing/theme";
import type { Column } from "../selection";
import { type Frame, place, type Scene } from "./scene";

export function drawTarget(pen: Pen, box: Box, scene: Scene): void {
  const { context, theme } = pen;
  if (scene.surface) drawContours(pen, box, scene.surface);
  if (scene.outline) {
    context.beginPath();
    for (const point of [[0, 0] as const, ...scene.outline, [1, 0] as const]) context.lineTo(...place(box, point));
    context.fillStyle = mix(theme.paper, theme.ink, 0.12);
    context.strokeStyle = theme.faint;
    context.fill();
    context.stroke();
  }
  outline(pen, box);
  const bottom = box.top + box.height;
  const [x, y] = scene.axes.map(({ limits, whole }, at) => {
    const column = { scale: "linear", whole, centre: 0, unit: 1 } as Column;
    return new Axis(column, limits, at ? [bottom, box.top] : [box.left, box.left + box.width]);
  });
  const across = scene.axes[0].label + drawTicks(pen, x, "bottom", bottom);
  write(pen, across, box.left + box.width / 2, bottom + 27, { align: "center", size: 12, room: box.width });
  const up = scene.axes[1].label + drawTicks(pen, y, "left", box.left);
  write(pen, up, 9, box.top + box.height / 2, { align: "center", size: 12, angle: -Math.PI / 2, room: box.height });
}

/** Shade each device pixel by how many contours enclose it. */
function drawContours({ context, ratio, theme }: Pen, box: Box, surface: NonNullable<Scene["surface"]>): void {
  const { columns, rows, levels } = surface;
  const values = floats(surface.values);
  const image = context.createImageData(Math.round(box.width * ratio), Math.round(box.height * ratio));
  const shades = [0, ...levels].map((_, band) => [...rgb(mix(theme.paper, theme.ink, 0.048 * band)), 255]);
  for (let down = 0; down < image.height; down++) {
    const y = (1 - (down + 0.5) / image.height) * (rows - 1);
    const up = y % 1;
    for (let along = 0; along < image.width; along++) {
      const x = ((along + 0.5) / image.width) * (columns - 1);
      const [cell, right] = [Math.floor(x) * rows + Math.floor(y), x % 1];
      const near = values[cell] * (1 - up) + values[cell + 1] * up;
      const far = values[cell + rows] * (1 - up) + values[cell + rows + 1] * up;
      let band = 0;
      while (near + (far - near) * right > levels[band]) band++;
      image.data.set(shades[band], 4 * (down * image.width + along));
    }
  }
  context.putImageData(image, Math.round(box.left * ratio), Math.round(box.top * ratio));
}

export function drawDraws(pen: Pen, box: Box, scene: Scene, frame: Frame): void {
  const { context } = pen;
  context.globalAlpha = 0.45;
  for (const [left, right, height] of frame.bars) {
    const [x, y] = place(box, [left, height]);
    if (height) fill(pen, scene.colours[0], x, y, (right - left) * box.width - 1, height * box.height);
  }
  const cloud = floats(frame.cloud);
  const each = cloud.length / 3 / scene.colours.length;
  for (const divergent of [0, 1]) {
    context.globalAlpha = divergent ? 1 : 0.6;
    // A draw at a time across the chains, so that no chain lies on top of the rest.
    for (let draw = 0; draw < each; draw++) {
      scene.colours.forEach((colour, chain) => {
        const at = 3 * (chain * each + draw);
        if (cloud[at + 2] !== divergent) return;
        const centre = place(box, [cloud[at], cloud[at + 1]]);
        dot(pen, centre, divergent ? 2.6 : each > 200 ? 1.3 : 2, divergent ? scene.divergent : colour);
      });
    }
  }
  context.globalAlpha = 1;
  for (const mark of frame.marks) {
    const [x, y] = place(box, mark);
    fill(pen, pen.theme.ink, x - 10, y - 1.5, 20, 3);
  }
}

export function dot({ context }: Pen, [x, y]: readonly number[], radius: number, colour: string): void {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fillStyle = colour;
  context.fill();
}
