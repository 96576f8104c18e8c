// The Save menu, and the warning on leaving with corrections that no saved file holds.

import { $, ask, element, setText } from "../dom.js";
import { onChange, state } from "../state.js";
import { several, splitName } from "../words.js";
import { labelsZip } from "./labels.js";
import { markedPicture } from "./picture.js";
import { objectsTable, photosTable } from "./tables.js";

const DOWNLOAD_START_MS = 60_000; // how long the browser gets to take the file

const counted = () => state.photos.filter((photo) => photo.tally);

export function startSaving() {
  $("save-picture").onclick = () => {
    const { photo, style } = state;
    save(`${splitName(photo.name)[0]}-counted.jpg`, markedPicture(photo, style), [photo]);
  };
  $("save-photos").onclick = () => save("counts.csv", photosTable(state.photos), []);
  $("save-objects").onclick = () => save("objects.csv", objectsTable(counted()), counted());
  $("save-labels").onclick = () => save("labels.zip", labelsZip(counted()), counted());
  window.onbeforeunload = (event) => {
    if (state.photos.some((photo) => photo.unsaved.length)) event.preventDefault();
  };
  onChange(render);
}

/** `photos` are those whose marks the file holds. */
async function save(name, content, photos) {
  $("save-menu").hidePopover();
  const held = photos.map((photo) => [photo, photo.tally.all]);
  try {
    const href = URL.createObjectURL(await content);
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_START_MS);
    for (const [photo, marks] of held) photo.noteSaved(marks);
  } catch (error) {
    ask(`${name} could not be saved. ${error.message}`);
  }
}

function render() {
  const missing = state.photos.length - counted().length;
  $("save").disabled = !counted().length;
  $("save-picture").disabled = !state.photo?.tally;
  $("save-note").hidden = !missing;
  setText(
    $("save-note"),
    `${several(missing, "photo")} with no count will be left out of the objects and labels.`,
  );
}
