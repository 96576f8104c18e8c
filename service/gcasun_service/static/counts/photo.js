// A photo and its history. Each step is a sheet, which is replaced and never mutated:
//   lesson  {examples, ignore, like}: marks {x, y, box?, kind?} that say what to count, and the
//           photo that they lie on if it is another
//   area    where to count, or null
//   answer  the server's answer to those two, or null while it is still to be asked
//   marks   the objects, corrections included

import { tally, withCorrections } from "./marks.js";

export const NO_LESSON = { examples: [], ignore: [], like: null };

export class Photo {
  picture = null; // {url, blob, thumbnail, width, height}, once there is one to show
  sheet = { lesson: NO_LESSON, area: null, answer: null, marks: [] };
  failure = null;
  past = [];
  future = [];
  #saved = new Set();
  #tallied = {};

  constructor(file, name) {
    this.file = file;
    this.name = name;
  }

  /** Null unless the count is up to date. */
  get tally() {
    const { sheet } = this;
    if (!sheet.answer) return null;
    if (this.#tallied.sheet !== sheet) {
      this.#tallied = { sheet, tally: tally(sheet.marks, sheet.area) };
    }
    return this.#tallied.tally;
  }

  get isWaiting() {
    return !this.sheet.answer && !this.failure;
  }

  get corrections() {
    return this.sheet.marks.filter((mark) => mark.edit);
  }

  get unsaved() {
    return this.corrections.filter((mark) => !this.#saved.has(mark));
  }

  /** The kinds that its marks or examples have. */
  get kinds() {
    const { lesson, marks } = this.sheet;
    return new Set([...lesson.examples, ...marks].map((mark) => mark.kind));
  }

  noteSaved(marks) {
    for (const mark of marks) this.#saved.add(mark);
  }

  correct(marks) {
    this.#step({ marks });
  }

  setArea(area) {
    this.#step({ area, answer: null });
  }

  /** Drops the corrections, which were to a count of something else. */
  setLesson(lesson) {
    this.#step({ lesson, answer: null, marks: [] });
  }

  receive(answer, found) {
    this.sheet = { ...this.sheet, answer, marks: withCorrections(found, this.sheet.marks) };
  }

  undo() {
    this.#move(this.past, this.future);
  }

  redo() {
    this.#move(this.future, this.past);
  }

  #step(values) {
    this.future = [{ ...this.sheet, ...values }];
    this.redo();
  }

  #move(from, to) {
    if (!from.length) return;
    to.push(this.sheet);
    this.sheet = from.pop();
    this.failure = null;
  }
}
