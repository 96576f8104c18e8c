// Draws marks on a canvas, for the stage and for the saved picture. Sizes are in screen pixels.
// Shape tells how a mark came about and colour tells its kind, so neither hides the other.

import { clamp, outlineOf } from "../counts/geometry.js";
import { UNNAMED } from "../counts/kinds.js";
import { isDoubtful } from "../counts/marks.js";

const INK = "#171a21";
const DOUBT = "#ffd21f";
const NUMBER_HEIGHT = 18;
const MARGIN = 24; // how far a mark reaches from its centre, at most

/** The space that a number needs, so that it touches no other. */
export const numberWidth = (number) => Math.max(NUMBER_HEIGHT, 7 + 7.5 * String(number).length);

/** Returns whether some numbers had no room, and were drawn as dots. */
export function paintMarks(context, view, { counted, removed, typicalGap }, style) {
  if (style === "none") return false;
  // A dot leaves most of its object in sight.
  const radius = clamp(0.12 * typicalGap * view.scale, 1.5, 6);
  const { width, height } = view.frame;
  let crowded = false;
  context.font = "bold 11px system-ui, sans-serif";
  context.textAlign = "center";
  context.textBaseline = "middle";
  for (const mark of removed) cross(context, view.toScreen(mark), Math.max(radius, 4));
  for (const mark of counted) {
    const at = view.toScreen(mark);
    if (style === "boxes" && mark.box) {
      frame(context, view, mark.box, isDoubtful(mark) ? DOUBT : mark.kind.colour, radius / 3);
      if (!mark.edit && !isDoubtful(mark)) continue;
    }
    if (at.x < -MARGIN || at.y < -MARGIN || at.x > width + MARGIN || at.y > height + MARGIN)
      continue;
    const hasRoom = mark.gap * view.scale > numberWidth(mark.number);
    if (style === "numbers" && hasRoom) numbered(context, at, mark);
    else symbol(context, at, mark, radius);
    crowded ||= style === "numbers" && !hasRoom;
  }
  return crowded;
}

function symbol(context, { x, y }, mark, radius) {
  const { colour } = mark.kind;
  if (mark.edit) {
    const half = Math.max(radius, 3);
    for (const [grown, fill] of [
      [3, INK],
      [2, "white"],
      [0, colour],
    ]) {
      context.fillStyle = fill;
      context.fillRect(x - half - grown, y - half - grown, 2 * (half + grown), 2 * (half + grown));
    }
  } else if (isDoubtful(mark)) {
    const reach = 1.5 * radius + 2;
    context.beginPath();
    for (const [across, down] of [
      [-1, 0],
      [0, -1],
      [1, 0],
      [0, 1],
    ])
      context.lineTo(x + across * reach, y + down * reach);
    context.closePath();
    fillAndEdge(context, DOUBT, INK, radius / 4);
    if (mark.kind !== UNNAMED) disc(context, x, y, radius / 2, colour);
  } else {
    disc(context, x, y, 1.3 * radius, "white");
    disc(context, x, y, radius, colour);
  }
}

function numbered(context, { x, y }, mark) {
  const width = numberWidth(mark.number) - 2;
  const doubtful = isDoubtful(mark);
  context.beginPath();
  context.roundRect(
    x - width / 2,
    y - NUMBER_HEIGHT / 2 + 1,
    width,
    NUMBER_HEIGHT - 2,
    mark.edit ? 0 : NUMBER_HEIGHT,
  );
  if (doubtful) fillAndEdge(context, DOUBT, mark.kind === UNNAMED ? INK : mark.kind.colour, 2);
  else fillAndEdge(context, mark.kind.colour, "white", mark.edit ? 2.5 : 1.25);
  context.fillStyle = doubtful ? INK : "white";
  context.fillText(mark.number, x, y + 0.5);
}

/** Rings or frames the examples in their kind's colour, and strikes out what is to be ignored. */
export function paintLesson(context, view, { examples, ignore }) {
  for (const mark of [...examples, ...ignore]) {
    const path = new Path2D();
    const { x, y } = view.toScreen(mark);
    if (mark.box) path.rect(...onScreen(view, mark.box));
    else path.arc(x, y, 15, 0, 2 * Math.PI);
    if (!mark.kind) {
      const [across, down] = mark.box ? onScreen(view, mark.box).slice(2) : [21, 21];
      path.moveTo(x - across / 2, y + down / 2);
      path.lineTo(x + across / 2, y - down / 2);
    }
    haloed(context, path, mark.kind?.colour ?? INK, "white", 3);
  }
}

/** Dims all that lies outside the area. */
export function paintArea(context, view, area) {
  const outline = outlineOf({ ...area, corners: area.corners.map((one) => view.toScreen(one)) });
  const outside = new Path2D(outline);
  outside.rect(...onScreen(view, [0, 0, view.photo.width, view.photo.height]));
  context.save();
  context.beginPath();
  context.rect(...onScreen(view, [0, 0, view.photo.width, view.photo.height]));
  context.clip();
  context.fillStyle = "#0009";
  context.fill(outside, "evenodd");
  context.restore();
  haloed(context, outline, "white", INK, 2);
}

/** A shape that is still being drawn, from the corners that are fixed to the pointer. */
export function paintDraft(context, view, shape, fixed, pointer) {
  const corners = [...fixed, pointer ?? fixed.at(-1)].map((one) => view.toScreen(one));
  haloed(context, outlineOf({ shape, corners }), "white", INK, 2);
  for (const { x, y } of corners.slice(0, -1)) {
    disc(context, x, y, 6, INK);
    disc(context, x, y, 4.5, "white");
  }
}

/** Where the keyboard points. */
export function paintCursor(context, { x, y }) {
  const path = new Path2D();
  for (const [across, down] of [
    [-1, 0],
    [0, -1],
    [1, 0],
    [0, 1],
  ]) {
    path.moveTo(x + 12 * across, y + 12 * down);
    path.lineTo(x + 26 * across, y + 26 * down);
  }
  haloed(context, path, "white", INK, 2);
}

function onScreen(view, [left, top, right, bottom]) {
  const { x, y } = view.toScreen({ x: left, y: top });
  return [x, y, (right - left) * view.scale, (bottom - top) * view.scale];
}

function frame(context, view, box, colour, width) {
  for (const [grown, stroke] of [
    [1.5, "#fffc"],
    [0, colour],
  ]) {
    context.lineWidth = width + grown;
    context.strokeStyle = stroke;
    context.strokeRect(...onScreen(view, box));
  }
}

function cross(context, { x, y }, half) {
  const path = new Path2D();
  for (const lean of [-half, half]) {
    path.moveTo(x - lean, y - half);
    path.lineTo(x + lean, y + half);
  }
  haloed(context, path, "white", INK, 2);
}

function disc(context, x, y, radius, colour) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fillStyle = colour;
  context.fill();
}

function fillAndEdge(context, fill, edge, width) {
  context.fillStyle = fill;
  context.fill();
  context.strokeStyle = edge;
  context.lineWidth = width;
  context.stroke();
}

/** A line with an edge of another colour, which shows on any photo. */
function haloed(context, path, colour, halo, width) {
  context.lineCap = context.lineJoin = "round";
  for (const [grown, stroke] of [
    [2.5, halo],
    [0, colour],
  ]) {
    context.lineWidth = width + grown;
    context.strokeStyle = stroke;
    context.stroke(path);
  }
}
