/** One step of one chain: the path is traced, and then the chain jumps, or the proposal is crossed out. */

import { type Box, type Pen, write } from "../drawing/axis";
import { dot } from "./backdrop";
import { exit, type Move, place, walked } from "./scene";

const TRACING = 0.7; // The share of a frame that goes on the path. The rest shows the outcome.

export function drawMove(pen: Pen, box: Box, move: Move, progress: number, colours: string[], bold: boolean): void {
  const { context, theme } = pen;
  const [own, alarm] = colours;
  const colour = move.divergent ? alarm : own;
  const decided = progress >= TRACING;
  const path = walked(move.path, progress / TRACING);
  context.save();
  context.strokeStyle = colour;
  context.lineWidth = bold || move.divergent ? 2 : 1.2;
  context.lineCap = "round";
  if (decided && !move.accepted && !move.divergent) context.setLineDash([3, 4]);
  context.beginPath();
  for (const [from, to] of path) {
    context.moveTo(...place(box, from));
    context.lineTo(...place(box, to));
  }
  context.stroke();
  context.setLineDash([]);
  for (const [, to] of path) dot(pen, place(box, to), bold ? 2.4 : 1.7, colour);

  const leaving = move.divergent && exit(path);
  if (leaving) {
    const [x, y] = place(box, leaving.at);
    const onLeft = leaving.at[0] < 0.5;
    const style = { colour, bold: true, align: onLeft ? "left" : "right" } as const;
    write(pen, "diverged", x + (onLeft ? 14 : -14), y + (leaving.at[1] < 0.5 ? -14 : 14), style);
    context.save();
    context.translate(x, y);
    context.rotate(Math.atan2(-leaving.towards[1] * box.height, leaving.towards[0] * box.width));
    context.fill(new Path2D("M0 0L-12 -5L-12 5Z"));
    context.restore();
  } else if (decided && !move.accepted && path.length) {
    const [x, y] = place(box, move.proposal);
    context.stroke(new Path2D(`M${x - 5} ${y - 5}l10 10m0 -10l-10 10`));
  }
  const here = place(box, decided || !path.length ? move.position : move.path[0][0]);
  dot(pen, here, bold ? 8 : 6, theme.paper);
  dot(pen, here, bold ? 6.5 : 4.5, own);
  context.restore();
}
