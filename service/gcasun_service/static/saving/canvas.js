// Pictures that are drawn to be saved.

const JPEG_QUALITY = 0.93;

export function canvasOf(width, height, colour) {
  const canvas = document.createElement("canvas");
  canvas.width = Math.round(width);
  canvas.height = Math.round(height);
  const context = canvas.getContext("2d");
  context.fillStyle = colour;
  context.fillRect(0, 0, canvas.width, canvas.height);
  return context;
}

/** At the origin, one unit to each of the photo's pixels. */
export async function drawPicture(context, { blob, width, height }) {
  const bitmap = await createImageBitmap(blob);
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, width, height);
  bitmap.close();
}

export const asJpeg = (canvas) =>
  new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", JPEG_QUALITY));
