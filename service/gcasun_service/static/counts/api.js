// One request to /count, and its failures in a user's words.

import { boundsOf, distance } from "./geometry.js";
import { UNNAMED } from "./kinds.js";
import { MAX_SIDE_PX } from "./pictures.js";

export class Failure extends Error {
  constructor(message, { needsKey = false } = {}) {
    super(message);
    this.needsKey = needsKey;
  }
}

const WRONG_KEY = "That API key is wrong. Check it and try again.";
const BUSY = "The server is too busy just now. Try again in a moment.";
// The server's own words serve for the rest. These would speak of requests and options.
const REASONS = {
  overloaded: BUSY,
  no_replica: BUSY,
  deadline: "The count took too long. Try again, or count a smaller area.",
  slow_upload: "The upload was too slow. Check the connection and try again.",
};

/** Resolves to the answer, and its points as marks. */
export async function count(photo, { lesson, area }, key, signal) {
  const kinds = new Map(lesson.examples.map(({ kind }) => [kind.name, kind]));
  const request = {
    method: "POST",
    body: form(photo, lesson, area),
    headers: headers(key),
    signal,
  };
  let response, text;
  try {
    response = await fetch("count", request);
    text = await response.text();
  } catch {
    // A file that has left the disk fails a fetch just as the network does.
    for (const one of [photo, lesson.like ?? photo]) await checkReadable(one);
    throw new Failure("The server could not be reached. Check the connection and try again.");
  }
  const body = parsed(text);
  if (!response.ok || !body?.points) throw refusal(response.status, body, key);
  const { points, ...answer } = body;
  const found = points.map((point) => ({ ...point, kind: kinds.get(point.kind) ?? UNNAMED }));
  return { answer, found };
}

export async function checkReadable({ file, name }) {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new Failure(
      `“${name}” cannot be read. It is a folder, or it was moved or changed. Add the photo again.`,
    );
  }
}

function form(photo, { examples, ignore, like }, area) {
  const fields = new FormData();
  fields.set("file", photo.file, "photo");
  fields.set("include", photo.picture ? "points" : "points,overlay");
  if (!photo.picture) {
    fields.set("style", "none");
    fields.set("format", "jpeg");
    fields.set("size", MAX_SIDE_PX);
  }
  if (examples.length) fields.set("examples", JSON.stringify(examplesOption(examples)));
  if (ignore.length) fields.set("ignore", JSON.stringify(ignore.map(markOption)));
  if (like) fields.set("like", like.file, "like");
  if (area) fields.set("within", JSON.stringify(areaOption(area)));
  return fields;
}

const markOption = ({ x, y, box }) => box ?? [x, y];

function examplesOption(examples) {
  if (examples.every(({ kind }) => kind === UNNAMED)) return examples.map(markOption);
  const byName = Object.create(null); // a kind may be called "constructor"
  for (const example of examples) (byName[example.kind.name] ??= []).push(markOption(example));
  return byName;
}

function areaOption(area) {
  const { shape, corners } = area;
  if (shape === "box") return boundsOf(area);
  if (shape === "circle") return [corners[0].x, corners[0].y, distance(...corners)];
  return corners.map(({ x, y }) => [x, y]);
}

function headers(key) {
  try {
    return new Headers(key ? { Authorization: `Bearer ${key}` } : {});
  } catch {
    throw new Failure(WRONG_KEY, { needsKey: true }); // it has letters that no header can carry
  }
}

/** Null for what is not JSON: a proxy answers its own errors in HTML. */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

function refusal(status, problem, key) {
  if (status === 401) {
    return new Failure(key ? WRONG_KEY : "This server needs an API key.", { needsKey: true });
  }
  if (status === 413 && problem?.code !== "image_too_large") {
    return new Failure("The file is larger than this server takes. Use a smaller copy of it.");
  }
  const detail = problem?.detail?.replace(/^The option \w+ is not valid: (.)/, (_, first) =>
    first.toUpperCase(),
  );
  return new Failure(
    REASONS[problem?.code] ??
      detail ??
      `The server answered with status ${status}, and no count. Try again.`,
  );
}
