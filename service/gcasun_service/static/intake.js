// Takes in photos that are chosen, taken, dropped or pasted, and the sample.

import { Photo } from "./counts/photo.js";
import { $, ask } from "./dom.js";
import { samplePhoto } from "./sample.js";
import { show, state } from "./state.js";
import { splitName, unlike } from "./words.js";

export function startIntake() {
  for (const button of document.querySelectorAll("[data-opens]")) {
    button.onclick = () => $(button.dataset.opens).click();
  }
  for (const input of [$("file"), $("camera")]) {
    input.onchange = () => {
      add(input.files);
      input.value = ""; // so that the same file can be chosen again
    };
  }
  $("sample").onclick = async () => add([await samplePhoto()]);
  document.onpaste = (event) => add(event.clipboardData.files);
  document.ondragover = (event) => {
    event.preventDefault();
    document.body.classList.add("dragging");
  };
  document.ondragleave = () => document.body.classList.remove("dragging");
  document.ondrop = (event) => {
    event.preventDefault();
    document.body.classList.remove("dragging");
    if (event.dataTransfer.files.length) add(event.dataTransfer.files);
    else ask("That was not a file. Save the image first, then drop it here.");
  };
}

function add(files) {
  const first = state.photos.length;
  for (const file of files) state.photos.push(new Photo(file, freeName(file.name)));
  if (files.length) show(state.photos[first]);
}

/** Every pasted picture is called image.png, and a table's rows must be told apart. */
function freeName(name) {
  const [stem, suffix] = splitName(name);
  const taken = state.photos
    .map((photo) => splitName(photo.name))
    .filter(([, other]) => other === suffix);
  return (
    unlike(
      taken.map(([other]) => other),
      stem,
    ) + suffix
  );
}
