// The CSV files: a row for each photo, or for each object.

import { countByKind, UNNAMED } from "../counts/kinds.js";

export function photosTable(photos) {
  const used = new Set(photos.flatMap((photo) => [...photo.kinds]));
  const kinds = [...used].some((kind) => kind !== UNNAMED) ? [...used] : [];
  const columns = [
    "count",
    "found",
    "added",
    "removed",
    "low",
    "high",
    "confidence",
    ...kinds.map(({ name }) => `kind:${name}`),
    "area",
    "warnings",
  ];
  const rows = photos.map(({ name, tally, sheet, failure }) => {
    if (!tally) return [name, ...columns.map(() => ""), failure?.message ?? "Still being counted."];
    const { range, confidence, warnings } = sheet.answer;
    const counts = countByKind(tally.counted);
    return [
      name,
      tally.counted.length,
      tally.found,
      tally.added.length,
      tally.removed.length,
      range?.low,
      range?.high,
      confidence,
      ...kinds.map((kind) => counts.get(kind) ?? 0),
      sheet.area?.shape,
      warnings.map(({ code }) => code).join(" "),
      "",
    ];
  });
  return csv([["file", ...columns, "error"], ...rows]);
}

export function objectsTable(photos) {
  const rows = photos.flatMap(({ name, tally }) =>
    tally.counted.map(({ number, x, y, box = Array(4).fill(""), score, kind, edit }) => [
      name,
      number,
      x,
      y,
      ...box,
      score,
      kind.name,
      edit,
    ]),
  );
  return csv([
    ["file", "number", "x", "y", "left", "top", "right", "bottom", "score", "kind", "edit"],
    ...rows,
  ]);
}

/** The byte order mark makes Excel read the names as UTF-8. */
function csv(rows) {
  return new Blob(["\ufeff", ...rows.map((row) => `${row.map(cell).join(",")}\r\n`)], {
    type: "text/csv",
  });
}

function cell(value = "") {
  if (typeof value === "number") return Number(value.toFixed(2));
  // A spreadsheet would run a cell that starts as a formula does.
  const text = /^\s*[=+\-@]/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
