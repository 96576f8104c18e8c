// Changes to what is counted. Each asks first if it would drop corrections.

import { ask } from "../dom.js";
import { changed } from "../state.js";
import { several } from "../words.js";
import { NO_LESSON } from "./photo.js";

export const hasMarks = ({ examples, ignore }) => examples.length + ignore.length > 0;

/** The marks that lie on this photo. Those borrowed from another cannot be mixed with them. */
export const ownLesson = ({ sheet }) => (sheet.lesson.like ? NO_LESSON : sheet.lesson);

/** Resolves to whether it was done. */
export async function teach(photos, lesson) {
  const lost = photos.flatMap((photo) => photo.corrections).length;
  const where = lesson.like ? " on the other photos" : "";
  const question = `A new count will discard ${several(lost, "correction")} made by hand${where}.`;
  if (lost && !(await ask(question, "Count again"))) return false;
  for (const photo of photos) photo.setLesson(lesson);
  changed();
  return true;
}
