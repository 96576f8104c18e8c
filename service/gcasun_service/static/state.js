// All that the page knows. Whoever changes it calls `changed`, and every part then redraws itself.

import { UNNAMED } from "./counts/kinds.js";

export const state = {
  photos: [],
  photo: null, // the one on show
  kinds: [], // the named ones, which all photos share
  kind: UNNAMED, // the one that new marks and examples get
  tool: "correct",
  shape: "box", // of the next area
  corners: [], // of the shape that is being drawn
  style: "dots",
  remark: "", // takes the hint's place until the next change
  key: "",
};

const listeners = [];

export const onChange = (listener) => listeners.push(listener);

export function changed(values) {
  Object.assign(state, { remark: "" }, values);
  for (const listener of listeners) listener();
}

export function show(photo) {
  changed({ photo, corners: [], kind: photo?.sheet.lesson.examples[0]?.kind ?? UNNAMED });
}
