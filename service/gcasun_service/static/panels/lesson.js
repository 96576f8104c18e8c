// "What to count": the examples, the area, and the named kinds with their totals.

import { countByKind, MAX_KINDS, newKind, rename, UNNAMED } from "../counts/kinds.js";
import { hasMarks, ownLesson, teach } from "../counts/lessons.js";
import { NO_LESSON } from "../counts/photo.js";
import { $, rowsOf, setText } from "../dom.js";
import { changed, onChange, state } from "../state.js";
import { figure, several } from "../words.js";

const renderKinds = rowsOf($("kinds"), $("kind-row"), setUpKind);

export function startLesson() {
  $("clear-examples").onclick = async () => {
    if (await teach([state.photo], NO_LESSON)) changed({ kind: UNNAMED });
  };
  $("clear-area").onclick = () => {
    state.photo.setArea(null);
    changed();
  };
  $("apply").onclick = () => teach(untaught(), { ...ownLesson(state.photo), like: state.photo });
  $("add-kind").onclick = addKind;
  onChange(() => state.photo && render());
}

/** The photos that do not yet count by this one's marks. */
function untaught() {
  const { examples, ignore } = ownLesson(state.photo);
  return state.photos.filter(
    ({ sheet: { lesson } }) => lesson.examples !== examples || lesson.ignore !== ignore,
  );
}

const hasUnnamedExamples = () =>
  ownLesson(state.photo).examples.some(({ kind }) => kind === UNNAMED);

/** The new kind takes over the examples that have no name yet. */
async function addKind() {
  const kind = newKind(state.kinds);
  if (hasUnnamedExamples()) {
    const lesson = ownLesson(state.photo);
    const examples = lesson.examples.map((one) => (one.kind === UNNAMED ? { ...one, kind } : one));
    if (!(await teach([state.photo], { ...lesson, examples }))) return;
  }
  changed({ kinds: [...new Set([...state.kinds, kind])], kind, tool: "example", corners: [] });
  $("kinds").querySelector(":checked + input").select();
}

function setUpKind(row, kind) {
  const [radio, name] = row.querySelectorAll("input");
  row.style.setProperty("--colour", kind.colour);
  name.readOnly = kind === UNNAMED;
  radio.onchange = name.onclick = () => changed({ kind });
  name.onchange = () => {
    rename(kind, name.value, state.kinds);
    name.value = kind.name;
    changed();
  };
  row.querySelector("button").onclick = () => {
    const kinds = state.kinds.filter((other) => other !== kind);
    changed({ kinds, kind: state.kind === kind ? (kinds.at(-1) ?? UNNAMED) : state.kind });
  };
}

function render() {
  const { photo, photos } = state;
  const { lesson, area } = photo.sheet;
  const used = new Set(photos.flatMap((one) => [...one.kinds]));
  // An undo can bring back marks of a kind that was deleted since.
  state.kinds = [...new Set([...state.kinds, ...used])].filter((kind) => kind !== UNNAMED);

  setText($("lesson"), describe(lesson));
  $("clear-examples").hidden = !hasMarks(lesson);
  $("area").hidden = !area;
  setText($("area").querySelector("span"), `Only inside the ${area?.shape}.`);
  $("apply").hidden = !hasMarks(ownLesson(photo)) || !untaught().length;
  setText($("add-kind"), hasUnnamedExamples() ? "Name this kind" : "Add a kind");
  $("add-kind").disabled = state.kinds.length >= MAX_KINDS;

  const counts = countByKind(photo.tally?.counted ?? []);
  const showsUnnamed = state.kinds.length && (photo.kinds.has(UNNAMED) || state.kind === UNNAMED);
  renderKinds(showsUnnamed ? [UNNAMED, ...state.kinds] : state.kinds, (row, kind) => {
    const [radio, name] = row.querySelectorAll("input");
    const label = kind === UNNAMED ? "Unnamed" : kind.name;
    radio.checked = kind === state.kind;
    radio.ariaLabel = label;
    if (document.activeElement !== name) name.value = label;
    setText(row.querySelector("b"), photo.tally ? figure(counts.get(kind) ?? 0) : "–");
    Object.assign(row.querySelector("button"), {
      hidden: used.has(kind) || kind === UNNAMED,
      ariaLabel: `Delete ${label}`,
    });
  });
}

function describe({ examples, ignore, like }) {
  const wanted = examples.length
    ? `Things like ${several(examples.length, "example")}`
    : "The object that repeats most";
  const unwanted = ignore.length ? `, but not like ${several(ignore.length, "other")}` : "";
  return `${wanted}${unwanted}${like ? `, marked on ${like.name}` : ""}.`;
}
