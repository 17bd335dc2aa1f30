// Loads a user's image for upload and display.

import { call } from "./api";
import { h, pngUrl } from "./dom";
import { type FileWithPath, toBase64 } from "./files";

export interface Photo {
  base64: string;
  /** Decoded. It may be smaller than the photo. */
  image: HTMLImageElement;
  /** The file's name or path. Empty for a camera's picture. */
  source: string;
  /** After EXIF rotation, in the coordinate system of face boxes. */
  width: number;
  height: number;
}

/** The server applies a WebP file's EXIF orientation, but Chromium does not. */
function isWebpWithExif(base64: string): boolean {
  const header = atob(base64.slice(0, 28));
  return header.slice(8, 16) === "WEBPVP8X" && (header.charCodeAt(20) & 8) !== 0;
}

export async function readPhoto({ file, path: source }: FileWithPath): Promise<Photo> {
  const base64 = await toBase64(file);
  const image = h("img", { src: `data:${file.type};base64,${base64}`, alt: "Your photo" });
  const decodes = await image.decode().then(
    () => true,
    () => false,
  );
  if (decodes && !isWebpWithExif(base64)) {
    return { base64, image, source, width: image.naturalWidth, height: image.naturalHeight };
  }
  // The server decodes formats that browsers do not, such as PGM, TIFF and HEIC.
  const { picture, width, height } = await call("Preview", { input: { image: base64 } });
  image.src = pngUrl(picture);
  await image.decode();
  return { base64, image, source, width, height };
}
