// The list of photos, with each one's count and flags, and their total.

import { countByKind, UNNAMED } from "../counts/kinds.js";
import { retry } from "../counts/queue.js";
import { $, ask, element, rowsOf, setText } from "../dom.js";
import { changed, onChange, show, state } from "../state.js";
import { figure, several } from "../words.js";

const FLAGS = {
  uncertain: "Uncertain",
  example_not_found: "Check examples",
  objects_too_small: "Small objects",
  frames_not_counted: "First frame",
};

const renderRows = rowsOf($("photos"), $("photo-row"), (row, photo) => {
  row.querySelector(".name").textContent = row.querySelector(".name").title = photo.name;
  row.querySelector(".open").onclick = () => {
    show(photo);
    $("headline").scrollIntoView({ block: "nearest" });
  };
  row.querySelector(".remove").ariaLabel = `Remove ${photo.name}`;
  row.querySelector(".remove").onclick = () => remove(photo);
});

export function startList() {
  $("retry-all").onclick = () => retry(state.photos);
  onChange(() => {
    renderRows(state.photos, renderRow);
    renderTotal(state.photos);
  });
}

async function remove(photo) {
  const unsaved = photo.unsaved.length;
  const question = `Removing ${photo.name} will discard ${several(unsaved, "unsaved correction")}.`;
  if (unsaved && !(await ask(question, "Remove"))) return;
  const index = state.photos.indexOf(photo);
  state.photos.splice(index, 1);
  if (photo.picture) URL.revokeObjectURL(photo.picture.url);
  if (photo === state.photo) show(state.photos[index] ?? state.photos.at(-1) ?? null);
  else changed();
}

function renderRow(row, photo) {
  row.querySelector(".open").ariaCurrent = String(photo === state.photo);
  setText(row.querySelector("b"), photo.tally ? figure(photo.tally.counted.length) : "");
  row.querySelector(".flags").replaceChildren(...flagsOf(photo));
  if (photo.picture)
    row.querySelector("canvas").getContext("2d").drawImage(photo.picture.thumbnail, 0, 0);
}

function flagsOf({ failure, tally, sheet, corrections }) {
  const flag = (text, tone = "") => element("span", { className: `flag ${tone}` }, text);
  if (failure) return [flag("Failed", "failed")];
  if (!tally) return [flag("Counting…", "quiet")];
  const warnings = new Set(sheet.answer.warnings.map(({ code }) => FLAGS[code] ?? "Warning"));
  const flags = [...warnings].map((text) => flag(text));
  if (sheet.area) flags.push(flag("Area", "quiet"));
  if (corrections.length) flags.push(flag("Corrected", "quiet"));
  return flags;
}

function renderTotal(photos) {
  const done = photos.filter((photo) => photo.tally);
  const marks = done.flatMap((photo) => photo.tally.counted);
  const share = done.length < photos.length ? `${done.length} of ` : "";
  $("sum").hidden = photos.length < 2;
  setText($("sum-caption"), `Total in ${share}${several(photos.length, "photo")}`);
  setText($("total"), figure(marks.length));
  $("retry-all").hidden = !photos.some((photo) => photo.failure);

  const counts = [...countByKind(marks)];
  const showsKinds = photos.length > 1 && counts.some(([kind]) => kind !== UNNAMED);
  $("kind-totals").replaceChildren(...(showsKinds ? counts.map(kindLine) : []));
}

function kindLine([kind, count]) {
  const swatch = element("i", { className: "kind-colour" });
  swatch.style.setProperty("--colour", kind.colour);
  const name = element("span", {}, kind === UNNAMED ? "Unnamed" : kind.name);
  return element("p", { className: "line" }, swatch, name, element("b", {}, figure(count)));
}
