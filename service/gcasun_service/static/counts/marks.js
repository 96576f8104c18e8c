// A mark is {x, y, kind}, with `box` and `score` where the model gave them. One that a person
// changed has `edit`: "added", "removed" or "moved" (to another kind). Marks are never mutated.

import { distance, gaps, inside, median, nearest } from "./geometry.js";

const DOUBTFUL_SCORE = 0.6;
const NEIGHBOURS = 5; // whose median size a mark without a box takes

export const isDoubtful = (mark) => !mark.edit && mark.score < DOUBTFUL_SCORE;

export const withAdded = (marks, { x, y }, kind) => [...marks, { x, y, kind, edit: "added" }];

/** Removes the mark, or brings a removed one back as `kind`. */
export function withToggled(marks, mark, kind) {
  if (mark.edit === "added") return marks.filter((other) => other !== mark);
  const found = mark.found ?? mark;
  let next = { ...found, found, edit: "removed" };
  if (mark.edit === "removed") {
    next = kind === found.kind ? found : { ...next, kind, edit: "moved" };
  }
  return marks.map((other) => (other === mark ? next : other));
}

/** A new count's marks, with the corrections of the old one in place of those that they match. */
export function withCorrections(found, old) {
  const corrections = old.filter((mark) => mark.edit);
  if (!corrections.length || !found.length) return [...found, ...corrections];
  const reach = median(gaps(old.length > found.length ? old : found)) / 2;
  const matched = new Set();
  for (const correction of corrections) {
    const match = nearest(found, correction);
    if (distance(match, correction) < reach && nearest(old, match) === correction) {
      matched.add(match);
    }
  }
  return [...found.filter((mark) => !matched.has(mark)), ...corrections];
}

/** What the page shows and saves of the marks in the area. */
export function tally(marks, area) {
  const all = inside(area, marks);
  const edited = (edit) => all.filter((mark) => mark.edit === edit);
  const kept = all.filter((mark) => mark.edit !== "removed");
  const spaces = gaps(kept);
  return {
    all,
    counted: kept.map((mark, index) => ({
      ...mark,
      box: mark.box ?? typicalBox(mark, marks),
      number: index + 1,
      gap: spaces[index],
    })),
    typicalGap: median(spaces) ?? Infinity,
    found: all.length - edited("added").length,
    doubtful: all.filter(isDoubtful),
    added: edited("added"),
    removed: edited("removed"),
    moved: edited("moved"),
  };
}

/** A box for an added mark, from the nearest boxes: those of its own kind, if there are any. */
function typicalBox(mark, marks) {
  if (mark.edit !== "added") return undefined;
  const boxed = marks.filter((other) => other.box && other.edit !== "removed");
  const alike = boxed.filter((other) => other.kind === mark.kind);
  const near = (alike.length ? alike : boxed)
    .sort((a, b) => distance(a, mark) - distance(b, mark))
    .slice(0, NEIGHBOURS);
  if (!near.length) return undefined;
  const [across, down] = [0, 1].map((i) => median(near.map(({ box }) => box[i + 2] - box[i])) / 2);
  return [mark.x - across, mark.y - down, mark.x + across, mark.y + down];
}
