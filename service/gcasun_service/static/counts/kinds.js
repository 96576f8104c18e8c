// A kind is {name, colour}. Marks hold the kind itself, so renaming one needs no new count.

import { unlike } from "../words.js";

export const UNNAMED = { name: "object", colour: "#e6195e" };

// One for each kind that the server allows. All bear white numbers; yellow is kept for doubt.
// prettier-ignore
const COLOURS = [
  "#e05a00", "#1f6fff", "#0a8f3c", "#9333ea", "#008b9e", "#c81e1e", "#8a5a2b", "#c026b3",
  "#5c7c00", "#1e3a8a", "#475569", "#7f1d1d", "#065f46", "#6d6af0", "#9a7400", "#111111",
];
export const MAX_KINDS = COLOURS.length;
const UNPRINTABLE = /(?:(?![\u200c\u200d])[\p{C}\s])+/gu; // the two joiners are parts of words

export function newKind(kinds) {
  const colour = COLOURS.find((one) => kinds.every((kind) => kind.colour !== one)) ?? COLOURS[0];
  return { name: freeName(kinds, `kind ${kinds.length + 1}`), colour };
}

export function rename(kind, typed, kinds) {
  const name = typed.replace(UNPRINTABLE, " ").trim();
  const others = kinds.filter((other) => other !== kind);
  if (name) kind.name = freeName(others, name);
}

function freeName(kinds, name) {
  const taken = [UNNAMED, ...kinds].map((kind) => kind.name);
  return unlike(taken, name);
}

/** A map from each kind among the marks to how many have it. */
export function countByKind(marks) {
  const counts = new Map();
  for (const { kind } of marks) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  return counts;
}
