// Counts each photo whose sheet has no answer, the one on show first.

import { changed, onChange, state } from "../state.js";
import { checkReadable, count, Failure } from "./api.js";
import { answeredPicture, ownPicture } from "./pictures.js";

const AT_ONCE = 2; // one uploads while the other is counted
const running = new Map(); // from a photo to the sheet that is being counted, and how to abort that

export function startQueue() {
  onChange(() => {
    for (const [photo, { sheet, controller }] of running) {
      if (photo.sheet === sheet && state.photos.includes(photo)) continue;
      controller.abort();
      running.delete(photo);
    }
    for (const photo of state.photos) {
      const mayStart = photo === state.photo || running.size < AT_ONCE;
      if (mayStart && photo.isWaiting && !running.has(photo)) run(photo);
    }
  });
}

export function retry(photos) {
  for (const photo of photos) photo.failure = null;
  changed();
}

async function run(photo) {
  const { sheet } = photo;
  const controller = new AbortController();
  const { signal } = controller;
  running.set(photo, { sheet, controller });
  try {
    await checkReadable(photo);
    if (!photo.picture) {
      photo.picture = await ownPicture(photo.file);
      changed();
    }
    const { answer, found } = await count(photo, sheet, state.key, signal);
    photo.picture ??= await answeredPicture(answer);
    if (signal.aborted) return;
    photo.receive({ ...answer, overlay: undefined }, found);
  } catch (error) {
    if (signal.aborted) return;
    photo.failure =
      error instanceof Failure
        ? error
        : new Failure(`The page could not show the count: ${error.message}`);
  }
  running.delete(photo);
  changed();
}
