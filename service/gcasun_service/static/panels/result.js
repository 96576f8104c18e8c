// The count of the photo on show: its range, what to check, what was corrected, or why it failed.

import { retry } from "../counts/queue.js";
import { $, element, setText } from "../dom.js";
import { visit } from "../stage/keys.js";
import { onChange, state } from "../state.js";
import { figure, several } from "../words.js";

// The server's own messages speak of options, which the page's user does not see.
const WARNINGS = {
  uncertain:
    "This count is uncertain. Check the marks, show what to count with “Count these”, or draw an area.",
  example_not_found:
    "One of the examples does not seem to be on an object. Tap the middle of one, or drag a box round it.",
  objects_too_small:
    "Some objects are too small to count well. Draw a smaller area, or take the photo from closer.",
  frames_not_counted: "This file has several frames or pages. Only the first was counted.",
};

export function startResult() {
  $("next-doubtful").onclick = () => {
    visit("doubtful", 1);
    $("stage").focus();
  };
  $("failure").onsubmit = (event) => {
    event.preventDefault();
    state.key = $("key").value.trim();
    const { needsKey } = state.photo.failure;
    retry(needsKey ? state.photos.filter((photo) => photo.failure?.needsKey) : [state.photo]);
  };
  onChange(() => {
    if (!state.photo) return;
    renderHeadline(state.photo);
    renderChecks(state.photo);
    renderFailure(state.photo);
  });
}

function renderHeadline({ tally, sheet, failure, isWaiting }) {
  const count = tally?.counted.length;
  const caption = `${count === 1 ? "object" : "objects"}${sheet.area ? " in the area" : ""}`;
  setText($("count"), tally ? figure(count) : "–");
  setText($("caption"), tally ? caption : failure ? "Not counted" : "Counting…");
  setText($("range"), tally ? origin(tally, sheet.answer.range) : "");
  $("uncertain").hidden = !sheet.answer?.warnings.some(({ code }) => code === "uncertain");
  $("busy").hidden = !isWaiting;
}

/** The range is the model's, so once the count is corrected it is told with the model's count. */
function origin({ found, added, removed }, range) {
  const ends = range && [...new Set([range.low, range.high])].map(figure).join(" to ");
  if (!added.length && !removed.length) return ends ? `Likely ${ends}` : "";
  const changes = [];
  if (added.length) changes.push(`+${figure(added.length)}`);
  if (removed.length) changes.push(`−${figure(removed.length)}`);
  return `${figure(found)} found${ends ? ` (likely ${ends})` : ""}, ${changes.join(" ")} by hand`;
}

function renderChecks({ tally, sheet }) {
  const warnings = (sheet.answer?.warnings ?? []).map(
    ({ code, message }) => WARNINGS[code] ?? message,
  );
  $("warnings").replaceChildren(
    ...[...new Set(warnings)].map((text) => element("p", { className: "notice" }, text)),
  );
  const lines = {
    doubtful: (number) => several(number, "doubtful mark"),
    added: (number) => `${figure(number)} added by hand`,
    removed: (number) => `${figure(number)} removed by hand`,
    moved: (number) => `${figure(number)} moved to another kind`,
  };
  for (const [id, words] of Object.entries(lines)) {
    const number = tally?.[id].length ?? 0;
    $(id).hidden = !number;
    setText($(id).querySelector("span"), words(number));
  }
  $("checks").hidden = !warnings.length && Object.keys(lines).every((id) => $(id).hidden);
}

function renderFailure({ failure, past }) {
  const isNew = failure && $("failure").hidden;
  $("failure").hidden = !failure;
  setText($("error"), failure?.message ?? "");
  $("key").hidden = !failure?.needsKey;
  $("take-back").hidden = !past.length || failure?.needsKey;
  setText($("retry"), failure?.needsKey ? "Use this key" : "Try again");
  if (isNew && failure.needsKey) $("key").select();
}
