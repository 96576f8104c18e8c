// What a tap or a drag on the photo does with each tool, be it by mouse, finger or keyboard.
// Places are in the photo's pixels, and so is `reach`: how far from a thing a tap still hits it.

import { boxAround, clamp, distance, inside, nearest } from "../counts/geometry.js";
import { ownLesson, teach } from "../counts/lessons.js";
import { withAdded, withToggled } from "../counts/marks.js";
import { changed, state } from "../state.js";

const LEAST_SIDE_PX = 2; // a thinner shape was a slip

/** Whether a drag draws a shape. If not, it pans. */
export const dragDraws = () => state.tool !== "correct" && !drawsPolygon();

const drawsPolygon = () => state.tool === "area" && state.shape === "polygon";

export function tap(place, reach) {
  if (!state.photo.picture) return;
  if (drawsPolygon()) addCorner(onPhoto(place), reach);
  else if (state.corners.length) endShape(place);
  else if (state.tool === "area") beginShape(place);
  else if (distance(place, onPhoto(place)) > reach) return;
  else if (state.tool === "correct") correct(onPhoto(place), reach);
  else toggleExample(onPhoto(place), reach);
}

export function beginShape(place) {
  if (state.photo.picture) changed({ corners: [onPhoto(place)] });
}

export function cancelShape() {
  changed({ corners: [] });
}

export function endShape(place) {
  if (!state.corners.length) return;
  const corners = [state.corners[0], onPhoto(place)];
  const box = boxAround(corners);
  const isCircle = state.tool === "area" && state.shape === "circle";
  const side = isCircle ? distance(...corners) : Math.min(box[2] - box[0], box[3] - box[1]);
  cancelShape();
  if (side < LEAST_SIDE_PX) return;
  if (state.tool === "area") setArea(corners);
  else addExample({ x: (box[0] + box[2]) / 2, y: (box[1] + box[3]) / 2, box });
}

export const closePolygon = () => setArea(state.corners);

function addCorner(place, reach) {
  const { corners } = state;
  const isOnEnd =
    corners.length && [corners[0], corners.at(-1)].some((end) => distance(end, place) < reach);
  if (!isOnEnd) changed({ corners: [...corners, place] });
  else if (corners.length >= 3) closePolygon();
}

function setArea(corners) {
  state.photo.setArea({ shape: state.shape, corners });
  changed({ corners: [], tool: "correct" });
}

function correct(place, reach) {
  const { photo, kind, style } = state;
  if (!photo.tally) return;
  if (style === "none") return changed({ remark: "Show the marks again to correct them." });
  const { marks, area } = photo.sheet;
  const mark = nearest(photo.tally.all, place);
  // In a crowd, the place of a missing mark is within a finger's reach of its neighbours.
  if (mark && distance(mark, place) < clamp(photo.tally.typicalGap / 2, reach / 4, reach)) {
    photo.correct(withToggled(marks, mark, kind));
  } else if (inside(area, [place]).length) {
    photo.correct(withAdded(marks, place, kind));
  } else {
    return changed({ remark: "That is outside the area, where nothing is counted." });
  }
  changed();
}

function toggleExample(place, reach) {
  const { examples, ignore } = ownLesson(state.photo);
  const hit = nearest([...examples, ...ignore], place);
  if (!hit || distance(hit, place) > reach) return addExample(place);
  const without = (marks) => marks.filter((mark) => mark !== hit);
  const lesson = { examples: without(examples), ignore: without(ignore), like: null };
  teach([state.photo], lesson);
}

function addExample(mark) {
  const { photo, tool, kind } = state;
  const lesson = ownLesson(photo);
  if (tool === "ignore") teach([photo], { ...lesson, ignore: [...lesson.ignore, mark] });
  else teach([photo], { ...lesson, examples: [...lesson.examples, { ...mark, kind }] });
}

function onPhoto({ x, y }) {
  const { width, height } = state.photo.picture;
  return { x: clamp(x, 0, width - 1), y: clamp(y, 0, height - 1) };
}
