// The whole photo with its marks, and the count in a strip below, where it hides nothing.

import { clamp } from "../counts/geometry.js";
import { countByKind, UNNAMED } from "../counts/kinds.js";
import { MAX_SIDE_PX } from "../counts/pictures.js";
import { numberWidth, paintArea, paintMarks } from "../stage/paint.js";
import { Viewport } from "../stage/viewport.js";
import { figure, several } from "../words.js";
import { asJpeg, canvasOf, drawPicture } from "./canvas.js";

const SCREEN_PX = 1000; // marks look as they do on a stage this large
const LINE_PX = 26;

export async function markedPicture({ name, picture, tally, sheet }, style) {
  const lines = caption(name, tally, sheet);
  const side = Math.max(picture.width, picture.height);
  // A crowd is drawn as on a larger stage, to give its numbers room.
  const roomy = (1.5 * numberWidth(tally.counted.length) * side) / tally.typicalGap;
  const longest = MAX_SIDE_PX / (1 + (LINE_PX * (lines.length + 1)) / SCREEN_PX);
  const stageSide = clamp(roomy, SCREEN_PX, longest);
  const savedSide = clamp(side, stageSide, longest);
  const sized = (length) => [(picture.width * length) / side, (picture.height * length) / side];

  const [width, height] = sized(savedSide);
  const line = (LINE_PX * savedSide) / SCREEN_PX;
  const context = canvasOf(width, height + line * (lines.length + 1), "white");
  context.save();
  context.scale(savedSide / side, savedSide / side);
  await drawPicture(context, picture);
  context.scale(side / stageSide, side / stageSide);
  const view = new Viewport();
  const [across, down] = sized(stageSide);
  view.resize({ width: across, height: down });
  view.showWhole(picture);
  if (sheet.area) paintArea(context, view, sheet.area);
  paintMarks(context, view, tally, style === "none" ? "dots" : style);
  context.restore();

  context.fillRect(0, height, width, context.canvas.height); // over what reached past the photo
  lines.forEach(({ text, colour = "#171a21" }, index) => {
    context.font = `${index ? "" : "bold"} ${0.68 * line}px system-ui, sans-serif`;
    context.fillStyle = colour;
    context.fillText(text, line / 2, height + line * (index + 1.25), width - line);
  });
  return asJpeg(context.canvas);
}

function caption(name, { counted, found, added, removed }, { area, answer }) {
  const lines = [
    { text: `${several(counted.length, "object")} in ${area ? "an area of " : ""}${name}` },
  ];
  const kinds = [...countByKind(counted)];
  if (kinds.some(([kind]) => kind !== UNNAMED)) {
    lines.push(
      ...kinds.map(([kind, count]) => ({
        text: `● ${kind.name}: ${figure(count)}`,
        colour: kind.colour,
      })),
    );
  }
  if (added.length || removed.length) {
    lines.push({
      text: `${figure(found)} found; by hand, ${added.length} added (squares) and ${removed.length} removed (crosses)`,
    });
  }
  if (answer.warnings.some(({ code }) => code === "uncertain"))
    lines.push({ text: "The model was uncertain of its count." });
  return lines;
}
