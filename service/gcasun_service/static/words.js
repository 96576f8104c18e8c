// Wording that the page and the saved files share.

export const figure = (number) => number.toLocaleString("en");

export const several = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

/** `name`, or `name 2` and so on if one of `taken` has it already, in either case. */
export function unlike(taken, name) {
  const folded = (text) => text.normalize().toLowerCase();
  const known = new Set(taken.map(folded));
  let free = name;
  for (let number = 2; known.has(folded(free)); number++) free = `${name} ${number}`;
  return free;
}

/** A file's name as its stem and its suffix, dot included. */
export function splitName(name) {
  const [, stem, suffix = ""] = name.match(/^(.*?)(\.[^.]*)?$/s);
  return [stem, suffix];
}
