const $ = (id) => document.getElementById(id);

let file = null;
let imageSize = null;
let region = null; // left, top, right, bottom in the image's pixels
let pending = null;

function choose(chosen) {
  if (!chosen) return;
  file = chosen;
  region = null;
  $("result").hidden = true;
  count();
}

async function count() {
  pending?.abort();
  const request = (pending = new AbortController());
  const form = new FormData();
  form.set("file", file);
  form.set("include", "points,overlay");
  form.set("format", "jpeg");
  form.set("style", document.querySelector("[name=style]:checked").value);
  if (region) form.set("regions", JSON.stringify({ region }));
  $("busy").hidden = false;
  $("error").hidden = true;
  try {
    const key = $("key").value.trim();
    const headers = key ? { Authorization: `Bearer ${key}` } : {};
    const response = await fetch("count", { method: "POST", body: form, headers, signal: request.signal });
    $("key-form").hidden = response.status !== 401;
    if (response.ok) show(await response.json());
    else fail(await reason(response));
  } catch {
    if (!request.signal.aborted) fail("The server could not be reached. Check the connection and try again.");
  } finally {
    if (pending === request) $("busy").hidden = true;
  }
}

async function reason(response) {
  if (response.status === 401) return "This server needs a valid API key.";
  // A proxy in front of the service answers its own errors in HTML.
  const problem = await response.json().catch(() => ({}));
  return problem.detail ?? `The server answered with error ${response.status}. Try again.`;
}

function fail(message) {
  $("error").textContent = message;
  $("error").hidden = false;
}

function show({ overlay, ...result }) {
  imageSize = result.image;
  $("count").textContent = result.count.toLocaleString();
  $("caption").textContent = `${result.count === 1 ? "object" : "objects"} in ${file.name}`;
  $("warnings").replaceChildren(
    ...result.warnings.map(({ message }) => Object.assign(document.createElement("li"), { textContent: message })),
  );
  $("region").textContent = result.regions
    ? `${result.regions.region.count.toLocaleString()} in the region`
    : "Drag over the picture to count a region.";
  $("clear").hidden = !result.regions;
  const bytes = Uint8Array.from(atob(overlay.data), (letter) => letter.charCodeAt(0));
  $("picture").src = offer($("save-picture"), new Blob([bytes], { type: overlay.media_type }), "jpg");
  offer($("save-json"), new Blob([JSON.stringify(result)], { type: "application/json" }), "json");
  $("selection").hidden = true;
  $("result").hidden = false;
}

function offer(link, blob, extension) {
  URL.revokeObjectURL(link.href);
  link.download = `${file.name.replace(/\.[^.]*$/, "")}-counted.${extension}`;
  return (link.href = URL.createObjectURL(blob));
}

// A drag, as left, top, right and bottom in shares of the picture.
function dragged(from, to) {
  const frame = $("picture").getBoundingClientRect();
  const shares = (values, start, length) =>
    values.map((value) => Math.min(1, Math.max(0, (value - start) / length))).sort((a, b) => a - b);
  const [left, right] = shares([from.clientX, to.clientX], frame.left, frame.width);
  const [top, bottom] = shares([from.clientY, to.clientY], frame.top, frame.height);
  return [left, top, right, bottom];
}

let dragStart = null;
$("stage").onpointerdown = (event) => {
  dragStart = event;
  $("stage").setPointerCapture(event.pointerId);
};
$("stage").onpointermove = (event) => {
  if (!dragStart) return;
  const [left, top, right, bottom] = dragged(dragStart, event);
  $("selection").style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
  $("selection").hidden = false;
};
$("stage").onpointerup = $("stage").onpointercancel = (event) => {
  if (!dragStart) return;
  const box = dragged(dragStart, event);
  dragStart = null;
  if (event.type === "pointercancel" || box[2] - box[0] < 0.01 || box[3] - box[1] < 0.01) {
    $("selection").hidden = true;
    return;
  }
  region = box.map((share, index) => share * (index % 2 ? imageSize.height : imageSize.width));
  count();
};

for (const input of [$("file"), $("camera")]) {
  input.onchange = () => {
    choose(input.files[0]);
    input.value = ""; // so that choosing the same file again counts it again
  };
}
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  if (event.dataTransfer.files.length) choose(event.dataTransfer.files[0]);
  else fail("That was not a file. Save the image first, then drop it here.");
};
document.onpaste = (event) => choose(event.clipboardData.files[0]);
$("styles").onchange = count;
$("clear").onclick = () => {
  region = null;
  count();
};
$("key-form").onsubmit = (event) => {
  event.preventDefault();
  count();
};
