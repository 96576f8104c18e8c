// Turns the mouse, the wheel and fingers into taps, drags, pans and zooms.

import { distance } from "../counts/geometry.js";
import { $ } from "../dom.js";
import { pointer, redraw, view } from "./stage.js";
import { beginShape, cancelShape, dragDraws, endShape, tap } from "./tools.js";

// In screen pixels: how far a tap may slide, and how far from a mark it may land.
const MOUSE = { slide: 5, reach: 12 };
const FINGER = { slide: 10, reach: 20 };
const WHEEL_PX_TO_DOUBLE = 300;
const WHEEL_LINE_PX = 30;
const TRACKPAD_PINCH_GAIN = 4; // a pinch arrives as small turns of the wheel, with Ctrl

const pressed = new Map(); // from each pointer's id to its place on the stage
let start = null;
let gesture = null; // "tap" until it turns out to be "draw" or "pan"

export function startGestures() {
  const stage = $("stage");
  stage.onpointerdown = press;
  stage.onpointermove = move;
  stage.onpointerup = stage.onpointercancel = release;
  stage.oncontextmenu = (event) => event.preventDefault(); // the right button pans
  stage.addEventListener("wheel", turn, { passive: false });
}

function placeOf(event) {
  const { left, top } = $("stage").getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

const limitsOf = (event) => (event.pointerType === "touch" ? FINGER : MOUSE);

function press(event) {
  $("stage").setPointerCapture(event.pointerId);
  start = placeOf(event);
  pressed.set(event.pointerId, start);
  if (gesture === "draw") cancelShape();
  gesture = pressed.size === 1 && event.button === 0 ? "tap" : "pan";
  Object.assign(pointer, { at: view.toPhoto(start), byKeys: false });
}

function move(event) {
  const place = placeOf(event);
  if (gesture === "tap" && distance(place, start) > limitsOf(event).slide) {
    gesture = dragDraws() ? "draw" : "pan";
    if (gesture === "draw") beginShape(view.toPhoto(start));
  }
  if (gesture === "pan" && pressed.has(event.pointerId)) {
    const before = grip();
    pressed.set(event.pointerId, place);
    const after = grip();
    const held = view.toPhoto(before);
    if (before.spread && after.spread) view.zoom(after.spread / before.spread, before);
    view.bring(held, after);
  }
  Object.assign(pointer, { at: view.toPhoto(place), byKeys: false });
  redraw();
}

/** The middle of the first two pointers, and how far apart they are. */
function grip() {
  const [one, other = one] = pressed.values();
  return { x: (one.x + other.x) / 2, y: (one.y + other.y) / 2, spread: distance(one, other) };
}

function release(event) {
  if (!pressed.delete(event.pointerId) || pressed.size) return;
  const ended = gesture;
  gesture = null;
  if (event.type === "pointercancel") {
    if (ended === "draw") cancelShape();
  } else if (ended === "draw") {
    endShape(view.toPhoto(placeOf(event)));
  } else if (ended === "tap") {
    tap(view.toPhoto(start), limitsOf(event).reach / view.scale);
  }
}

function turn(event) {
  event.preventDefault();
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE_PX;
  const turned = event.deltaY * unit * (event.ctrlKey ? TRACKPAD_PINCH_GAIN : 1);
  view.zoom(2 ** (-turned / WHEEL_PX_TO_DOUBLE), placeOf(event));
  redraw();
}
