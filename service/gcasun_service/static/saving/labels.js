// The corrected marks as a COCO data set in a zip, for `gcasun finetune` and `gcasun evaluate`.

import { checkReadable } from "../counts/api.js";
import { boundsOf, clipped, outlineOf } from "../counts/geometry.js";
import { MAX_SIDE_PX } from "../counts/pictures.js";
import { downloadZip } from "../vendor/client-zip/index.js";
import { splitName, unlike } from "../words.js";
import { asJpeg, canvasOf, drawPicture } from "./canvas.js";

// Those by which the commands find images in a folder.
const IMAGE_SUFFIX = /^\.(jpe?g|png|webp|avif|hei[cf]|tiff?|bmp|gif)$/i;
const BLANK = "#808080";

export async function labelsZip(photos) {
  const counts = photos.map((photo) => ({
    photo,
    area: photo.sheet.area,
    marks: photo.tally.counted,
  }));
  const kinds = [...new Set(counts.flatMap(({ marks }) => marks.map((mark) => mark.kind)))];
  const categories = kinds.map(({ name }, index) => ({ id: index + 1, name }));
  const [files, stems, images, annotations] = [[], [], [], []];
  for (const { photo, area, marks } of counts) {
    const image = await imageOf(photo, area);
    stems.push(unlike(stems, safeStem(photo.name)));
    const name = `images/${stems.at(-1)}${image.suffix}`;
    files.push({ name, input: image.blob });
    images.push({
      id: images.length + 1,
      file_name: name,
      width: image.width,
      height: image.height,
    });
    const hasBoxes = marks.every((mark) => mark.box);
    for (const mark of marks) {
      annotations.push({
        id: annotations.length + 1,
        image_id: images.length,
        category_id: kinds.indexOf(mark.kind) + 1,
        iscrowd: 0,
        ...placed(mark, image, hasBoxes),
      });
    }
  }
  files.push({ name: "labels.json", input: JSON.stringify({ images, categories, annotations }) });
  return downloadZip(files).blob();
}

/** One that every system can unpack, and that is not hidden. */
function safeStem(name) {
  return splitName(name)[0].replace(/[\p{C}\\/:*?"<>|]|^[. ]/gu, "_") || "photo";
}

/**
 * The file as it came, or else the area cut out of it with the rest blanked: objects outside the
 * area have no marks, and would teach the model to miss them.
 */
async function imageOf(photo, area) {
  const { width, height } = photo.picture;
  const whole = [0, 0, width, height];
  const suffix = splitName(photo.name)[1];
  if (!area && IMAGE_SUFFIX.test(suffix)) {
    await checkReadable(photo);
    return { blob: photo.file, suffix, width, height, bounds: whole, scale: 1 };
  }
  const bounds = area ? clipped(boundsOf(area), whole).map(Math.round) : whole;
  const [left, top, right, bottom] = bounds;
  const scale = Math.min(1, MAX_SIDE_PX / Math.max(right - left, bottom - top));
  const context = canvasOf((right - left) * scale, (bottom - top) * scale, BLANK);
  context.setTransform(scale, 0, 0, scale, -left * scale, -top * scale);
  if (area) context.clip(outlineOf(area));
  await drawPicture(context, photo.picture);
  const { canvas } = context;
  return {
    blob: await asJpeg(canvas),
    suffix: ".jpg",
    width: canvas.width,
    height: canvas.height,
    bounds,
    scale,
  };
}

function placed({ x, y, box }, { bounds, scale }, hasBoxes) {
  const rounded = (value) => Number(value.toFixed(2));
  const [left, top, right, bottom] = clipped(hasBoxes ? box : [x, y, x, y], bounds).map(
    (value, index) => (value - bounds[index % 2]) * scale,
  );
  const bbox = [left, top, right - left, bottom - top].map(rounded);
  const point = hasBoxes ? {} : { keypoints: [bbox[0], bbox[1], 2], num_keypoints: 1 };
  return { bbox, area: rounded(bbox[2] * bbox[3]), ...point };
}
