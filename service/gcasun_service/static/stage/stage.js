// Shows the photo, and draws its marks on a canvas above it. No change of view asks the server.

import { ownLesson } from "../counts/lessons.js";
import { $ } from "../dom.js";
import { onChange, state } from "../state.js";
import { paintArea, paintCursor, paintDraft, paintLesson, paintMarks } from "./paint.js";
import { Viewport } from "./viewport.js";

export const view = new Viewport();

/** Where the mouse or the keyboard's cross is, in the photo, and whether it is the cross. */
export const pointer = { at: null, byKeys: false };

let shown = null;
let isDue = false;

export function startStage() {
  new ResizeObserver(([{ contentRect }]) => {
    if (!contentRect.width) return;
    view.resize({ width: contentRect.width, height: contentRect.height });
    redraw();
  }).observe($("stage"));
  onChange(() => {
    const picture = state.photo?.picture ?? null;
    if (picture !== shown) showPicture(picture);
    redraw();
  });
}

function showPicture(picture) {
  shown = picture;
  pointer.at = null;
  // A new element, since an old one would show the last photo until this one is decoded.
  const image = Object.assign($("picture").cloneNode(), { hidden: !picture });
  if (picture) {
    Object.assign(image, { src: picture.url, width: picture.width, height: picture.height });
    view.showWhole(picture);
  }
  $("picture").replaceWith(image);
}

export function redraw() {
  $("picture").style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
  // With nothing to pan or draw, a swipe scrolls the page.
  $("stage").classList.toggle("scrolls", view.isWhole && state.tool === "correct");
  $("stage").classList.toggle("aiming", pointer.byKeys);
  if (!isDue) requestAnimationFrame(draw);
  isDue = true;
}

function draw() {
  isDue = false;
  const canvas = $("marks");
  canvas.width = Math.round(view.frame.width * devicePixelRatio); // which also clears it
  canvas.height = Math.round(view.frame.height * devicePixelRatio);
  $("crowded").hidden = true;
  if (!shown) return;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  const { photo, style, corners, tool, shape } = state;
  if (photo.sheet.area && !(tool === "area" && corners.length)) {
    paintArea(context, view, photo.sheet.area);
  }
  if (photo.tally) $("crowded").hidden = !paintMarks(context, view, photo.tally, style);
  if (style !== "none") paintLesson(context, view, ownLesson(photo));
  if (corners.length)
    paintDraft(context, view, tool === "area" ? shape : "box", corners, pointer.at);
  if (pointer.byKeys && pointer.at) paintCursor(context, view.toScreen(pointer.at));
}
