// Points are {x, y}, and boxes [left, top, right, bottom], in pixels of the upright photo.
// An area is {shape, corners}: a box's two, a circle's centre and a point on its rim, or a polygon's.

export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export function nearest(points, place) {
  let best;
  for (const point of points) {
    if (!best || distance(point, place) < distance(best, place)) best = point;
  }
  return best;
}

/** Each point's distance to its nearest neighbour; Infinity for a point alone. */
export function gaps(points) {
  const result = points.map(() => Infinity);
  const order = [...points.keys()].sort((a, b) => points[a].x - points[b].x);
  order.forEach((index, rank) => {
    for (const step of [-1, 1]) {
      for (let other = rank + step; other >= 0 && other < order.length; other += step) {
        const neighbour = points[order[other]];
        if (Math.abs(neighbour.x - points[index].x) >= result[index]) break;
        result[index] = Math.min(result[index], distance(neighbour, points[index]));
      }
    }
  });
  return result;
}

export function boxAround(points) {
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

export const clipped = (box, [left, top, right, bottom]) =>
  box.map((value, index) => (index % 2 ? clamp(value, top, bottom) : clamp(value, left, right)));

export function boundsOf({ shape, corners }) {
  if (shape !== "circle") return boxAround(corners);
  const [{ x, y }, radius] = [corners[0], distance(...corners)];
  return [x - radius, y - radius, x + radius, y + radius];
}

export function outlineOf(area) {
  const [path, { shape, corners }] = [new Path2D(), area];
  if (shape === "box") {
    const [left, top, right, bottom] = boundsOf(area);
    path.rect(left, top, right - left, bottom - top);
  } else if (shape === "circle") {
    path.arc(corners[0].x, corners[0].y, distance(...corners), 0, 2 * Math.PI);
  } else {
    for (const { x, y } of corners) path.lineTo(x, y);
    path.closePath();
  }
  return path;
}

const tester = document.createElement("canvas").getContext("2d");

/** The points in the area, by the very outline that is drawn. With no area, all of them. */
export function inside(area, points) {
  if (!area) return points;
  const outline = outlineOf(area);
  return points.filter(({ x, y }) => tester.isPointInPath(outline, x, y));
}
