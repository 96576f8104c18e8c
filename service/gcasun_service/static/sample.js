// Draws the sample: red and blue buttons, steel nuts and green leaves on a cloth.

import { asJpeg, canvasOf } from "./saving/canvas.js";

const [COLUMNS, ROWS, PITCH] = [9, 6, 150];
const THINGS = [
  [20, (context) => button(context, "#e2483d", "#9c2119")],
  [14, (context) => button(context, "#3f86e0", "#1c4c92")],
  [8, nut],
  [6, leaf],
];

export async function samplePhoto() {
  const random = seeded(7);
  const context = canvasOf((COLUMNS + 0.6) * PITCH, (ROWS + 0.6) * PITCH, "#e4dccb");
  weave(context, random);
  const cells = Array.from({ length: COLUMNS * ROWS }, (_, cell) => ({ cell, rank: random() }));
  cells.sort((a, b) => a.rank - b.rank);
  for (const [count, draw] of THINGS) {
    for (const { cell } of cells.splice(0, count)) {
      const [x, y] = [cell % COLUMNS, Math.floor(cell / COLUMNS)].map(
        (index) => (index + 0.62 + 0.36 * random()) * PITCH,
      );
      context.save();
      context.translate(x, y);
      context.rotate(2 * Math.PI * random());
      draw(context);
      context.restore();
    }
  }
  return new File([await asJpeg(context.canvas)], "sample.jpg", { type: "image/jpeg" });
}

/** Park and Miller's generator, so that the sample is the same each time. */
function seeded(seed) {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

function weave(context, random) {
  const { width, height } = context.canvas;
  for (let at = 0; at < width; at += 3) {
    context.fillStyle = `rgb(110 90 60 / ${0.05 * random()})`;
    context.fillRect(at, 0, 2, height);
    context.fillRect(0, at, width, 2);
  }
}

function circle(radius, x = 0, y = 0) {
  const path = new Path2D();
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}

function solid(context, path, light, dark) {
  context.save();
  context.fillStyle = context.createLinearGradient(-45, -45, 60, 60);
  context.fillStyle.addColorStop(0.2, light);
  context.fillStyle.addColorStop(1, dark);
  Object.assign(context, {
    shadowColor: "#0007",
    shadowBlur: 9,
    shadowOffsetX: 3,
    shadowOffsetY: 5,
  });
  context.fill(path, "evenodd");
  context.restore();
}

function groove(context, path, colour, width) {
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.stroke(path);
}

function button(context, light, dark) {
  const body = circle(43);
  for (const x of [-9, 9]) for (const y of [-9, 9]) body.addPath(circle(4.5, x, y));
  solid(context, body, light, dark);
  groove(context, circle(32), "#0004", 3);
  groove(context, circle(35), "#fff4", 2);
}

function nut(context) {
  const body = new Path2D("M44 0 22 38-22 38-44 0-22-38 22-38z");
  body.addPath(circle(18));
  solid(context, body, "#b9bec6", "#565c66");
  groove(context, circle(20), "#3b4048", 4);
  groove(context, circle(35), "#fff5", 2);
}

function leaf(context) {
  solid(context, new Path2D("M-54 0C-30-38 25-32 56 0 25 32-30 38-54 0z"), "#6bb04a", "#27641f");
  groove(context, new Path2D("M-54 0H48M-10-18-30 0-10 18M16-15-2 0 16 15"), "#d9f2b899", 2);
}
