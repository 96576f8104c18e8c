// The controls round the photo: tools, their hint, undo, the marks' style and zoom.

import { UNNAMED } from "../counts/kinds.js";
import { $, setText } from "../dom.js";
import { ZOOM_STEP } from "../stage/keys.js";
import { redraw, view } from "../stage/stage.js";
import { cancelShape, closePolygon } from "../stage/tools.js";
import { changed, onChange, state } from "../state.js";

export function startToolbar() {
  $("tools").onchange = ({ target }) => changed({ tool: target.value, corners: [] });
  $("shapes").onchange = ({ target }) => changed({ shape: target.value, corners: [] });
  $("style").onchange = ({ target }) => changed({ style: target.value });
  $("finish").onclick = closePolygon;
  $("undo").onclick = $("take-back").onclick = undo;
  $("redo").onclick = redo;
  $("zoom-in").onclick = () => zoom(ZOOM_STEP);
  $("zoom-out").onclick = () => zoom(1 / ZOOM_STEP);
  $("zoom-fit").onclick = () => zoom(0);
  document.onkeydown = shortcut;
  onChange(() => state.photo && render());
}

function zoom(factor) {
  view.zoom(factor);
  redraw();
}

function undo() {
  if (!state.corners.length) state.photo.undo();
  changed({ corners: state.corners.slice(0, -1) });
}

function redo() {
  state.photo.redo();
  changed({ corners: [] });
}

function shortcut(event) {
  if (!state.photo || $("dialog").open || event.target.matches?.("[type=text], [type=password]"))
    return;
  const key = event.key.toLowerCase();
  if (key === "escape") cancelShape();
  if (!(event.ctrlKey || event.metaKey) || !["y", "z"].includes(key)) return;
  event.preventDefault();
  if (key === "y" || event.shiftKey) redo();
  else undo();
}

function render() {
  const { photo, tool, shape, corners, style } = state;
  $("tools").querySelector(`[value=${tool}]`).checked = true;
  $("shapes").querySelector(`[value=${shape}]`).checked = true;
  $("area-tools").hidden = tool !== "area";
  $("finish").hidden = corners.length < 3;
  $("undo").disabled = !photo.past.length && !corners.length;
  $("redo").disabled = !photo.future.length;
  $("style").value = style;
  $("style").querySelector("[value=boxes]").disabled = !photo.sheet.marks.some((mark) => mark.box);
  setText($("hint"), state.remark || hint());
}

function hint() {
  const { tool, shape, corners, kind } = state;
  const named = kind === UNNAMED ? null : `“${kind.name}”`;
  if (tool === "correct")
    return `Tap a wrong mark to remove it. Tap a missed object to add ${named ? `it to ${named}` : "one"}.`;
  if (tool === "example")
    return `Tap one ${named ?? "of the things to count"}, or drag a box round it. Tap an example again to drop it.`;
  if (tool === "ignore")
    return "Tap a thing that must not count, or drag a box round it. Others like it are left out too.";
  if (shape === "polygon")
    return corners.length < 3
      ? "Tap each corner of the area in turn."
      : "Tap more corners, or the first one to finish.";
  if (shape === "circle")
    return corners.length ? "Now go to the rim." : "Drag from the centre of the area to its rim.";
  return corners.length ? "Now go to the opposite corner." : "Drag a box over the area to count.";
}
