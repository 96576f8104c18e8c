// Which part of the photo the stage shows: a photo's point p lies at p * scale + (x, y).

import { clamp } from "../counts/geometry.js";

const MAX_SCALE = 8; // screen pixels to one of the photo's: closer shows nothing more

export class Viewport {
  scale = 1;
  x = 0;
  y = 0;
  frame = { width: 1, height: 1 };
  photo = { width: 1, height: 1 };

  get isWhole() {
    return this.scale <= this.#wholeScale;
  }

  get #wholeScale() {
    return Math.min(this.frame.width / this.photo.width, this.frame.height / this.photo.height);
  }

  get centre() {
    return { x: this.frame.width / 2, y: this.frame.height / 2 };
  }

  toPhoto({ x, y }) {
    return { x: (x - this.x) / this.scale, y: (y - this.y) / this.scale };
  }

  toScreen({ x, y }) {
    return { x: x * this.scale + this.x, y: y * this.scale + this.y };
  }

  showWhole(photo = this.photo) {
    this.photo = photo;
    this.zoom(0);
  }

  resize(frame) {
    const { isWhole } = this;
    this.frame = frame;
    this.zoom(isWhole ? 0 : 1);
  }

  zoom(factor, about = this.centre) {
    const fixed = this.toPhoto(about);
    const least = this.#wholeScale;
    this.scale = clamp(this.scale * factor, least, Math.max(MAX_SCALE, 2 * least));
    this.bring(fixed, about);
  }

  /** Puts a point of the photo as near to a place on the screen as the photo's edges allow. */
  bring(point, place = this.centre) {
    const now = this.toScreen(point);
    this.pan(place.x - now.x, place.y - now.y);
  }

  pan(across, down) {
    const held = (offset, spare) => (spare > 0 ? spare / 2 : clamp(offset, spare, 0));
    this.x = held(this.x + across, this.frame.width - this.photo.width * this.scale);
    this.y = held(this.y + down, this.frame.height - this.photo.height * this.scale);
  }
}
