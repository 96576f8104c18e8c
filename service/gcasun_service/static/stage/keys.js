// The keyboard on the stage: a cross that stands in for the pointer.

import { clamp, distance } from "../counts/geometry.js";
import { $ } from "../dom.js";
import { changed, state } from "../state.js";
import { pointer, redraw, view } from "./stage.js";
import { beginShape, dragDraws, tap } from "./tools.js";

// In screen pixels.
const STEP = 8;
const LONG_STEP = 64; // with Shift
const REACH = 10;
const EDGE = 40; // the view follows a cross that comes nearer to its edge
const CLEAR_GAP = 60; // between marks, for one to be judged

export const ZOOM_STEP = 1.6;

const KEYS = {
  arrowleft: (shift) => step(-1, 0, shift),
  arrowright: (shift) => step(1, 0, shift),
  arrowup: (shift) => step(0, -1, shift),
  arrowdown: (shift) => step(0, 1, shift),
  enter: press,
  " ": press,
  "+": () => view.zoom(ZOOM_STEP, view.toScreen(pointer.at)),
  "=": () => KEYS["+"](),
  "-": () => view.zoom(1 / ZOOM_STEP, view.toScreen(pointer.at)),
  0: () => view.showWhole(),
  n: () => visit("all", 1),
  p: () => visit("all", -1),
  d: () => visit("doubtful", 1),
};

export function startKeys() {
  const stage = $("stage");
  stage.onkeydown = (event) => {
    const act = KEYS[event.key.toLowerCase()];
    if (!act || event.ctrlKey || event.metaKey || event.altKey || !state.photo.picture) return;
    event.preventDefault();
    aim();
    act(event.shiftKey);
    redraw();
  };
  stage.onfocus = () => stage.matches(":focus-visible") && aim();
  stage.onblur = () => {
    pointer.byKeys = false;
    redraw();
  };
}

function aim() {
  pointer.at ??= view.toPhoto(view.centre);
  pointer.byKeys = true;
  redraw();
}

function press(shift) {
  if (shift && dragDraws() && !state.corners.length) beginShape(pointer.at);
  else tap(pointer.at, REACH / view.scale);
}

function step(across, down, shift) {
  const length = (shift ? LONG_STEP : STEP) / view.scale;
  pointer.at = {
    x: clamp(pointer.at.x + across * length, 0, view.photo.width),
    y: clamp(pointer.at.y + down * length, 0, view.photo.height),
  };
  const { x, y } = view.toScreen(pointer.at);
  const { width, height } = view.frame;
  view.bring(pointer.at, { x: clamp(x, EDGE, width - EDGE), y: clamp(y, EDGE, height - EDGE) });
}

let visited = null;

/** Puts the cross on the next or the previous of the tally's "all" or "doubtful" marks. */
export function visit(which, direction) {
  const { tally } = state.photo;
  if (!tally?.[which].length) return;
  const marks = direction > 0 ? tally.all : tally.all.toReversed();
  const wanted = new Set(tally[which]);
  const from = marks.findIndex((mark) => visited && distance(mark, visited) === 0);
  visited = [...marks.slice(from + 1), ...marks].find((mark) => wanted.has(mark));
  pointer.at = { x: visited.x, y: visited.y };
  view.zoom(Math.max(1, CLEAR_GAP / (tally.typicalGap * view.scale)));
  view.bring(visited);
  aim();
  const name = which === "doubtful" ? "Doubtful mark" : "Mark";
  changed({ remark: `${name} ${tally[which].indexOf(visited) + 1} of ${wanted.size}.` });
}
