// The picture that is shown for a photo. It must be the one that the server counted.

const HEADER_BYTES = 2 ** 18; // enough for a JPEG's EXIF and XMP segments
const THUMBNAIL_PX = 88;

/** The longest side of a picture that the server or a canvas makes: a phone's canvas ends there. */
export const MAX_SIDE_PX = 4096;

/**
 * The file itself if it is a plain JPEG, else null. A browser cannot show HEIC or TIFF, shows a
 * 16-bit PNG darker than it is counted, and ignores an orientation that is given in XMP.
 */
export async function ownPicture(file) {
  const header = new TextDecoder("latin1").decode(await file.slice(0, HEADER_BYTES).arrayBuffer());
  if (!header.startsWith("\xff\xd8") || header.includes("tiff:Orientation")) return null;
  return pictureOf(file).catch(() => null);
}

/** The picture in an answer. It may have fewer pixels than the photo, whose size it is given. */
export async function answeredPicture({ overlay, image }) {
  const bytes = Uint8Array.from(atob(overlay.data), (letter) => letter.charCodeAt(0));
  return { ...(await pictureOf(new Blob([bytes], { type: overlay.media_type }))), ...image };
}

async function pictureOf(blob) {
  const bitmap = await createImageBitmap(blob);
  const { width, height } = bitmap;
  const side = Math.min(width, height);
  const thumbnail = await createImageBitmap(
    bitmap,
    (width - side) / 2,
    (height - side) / 2,
    side,
    side,
    {
      resizeWidth: THUMBNAIL_PX,
      resizeHeight: THUMBNAIL_PX,
      resizeQuality: "medium",
    },
  );
  bitmap.close();
  return { url: URL.createObjectURL(blob), blob, thumbnail, width, height };
}
