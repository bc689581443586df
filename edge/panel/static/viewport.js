// A region of an image with shapes on top, for the camera and labelling pages.
// Points and boxes are fractions of the image's width and height.

const MIN_CANVAS_WIDTH_PX = 800;
const HANDLE_RADIUS_PX = 7;
const HANDLE_REACH_PX = 24;

export class Viewport {
  constructor(element) {
    this.element = element;
    this.canvas = element.querySelector("canvas");
    this.svg = element.querySelector("svg");
    this.box = [0, 0, 1, 1];
  }

  drawImage(bitmap, box = this.box) {
    this.box = box;
    const [left, top, right, bottom] = box;
    const [width, height] = [(right - left) * bitmap.width, (bottom - top) * bitmap.height];
    const scale = Math.max(1, MIN_CANVAS_WIDTH_PX / width);
    Object.assign(this.canvas, { width: Math.round(width * scale), height: Math.round(height * scale) });
    const context = this.canvas.getContext("2d");
    context.imageSmoothingQuality = "high";
    context.scale(scale, scale);
    context.drawImage(bitmap, -left * bitmap.width, -top * bitmap.height);
  }

  // Draws `widthPx` by `heightPx` image pixels around `centre`.
  drawCloseUp(bitmap, [x, y], widthPx, heightPx = widthPx) {
    const [dx, dy] = [widthPx / bitmap.width / 2, heightPx / bitmap.height / 2];
    this.drawImage(bitmap, [x - dx, y - dy, x + dx, y + dy]);
  }

  getPointerPosition({ clientX, clientY }) {
    const { x, y, width, height } = this.svg.getBoundingClientRect();
    const [left, top, right, bottom] = this.box;
    return [left + ((clientX - x) / width) * (right - left), top + ((clientY - y) / height) * (bottom - top)];
  }

  // Returns CSS pixels from the viewport's top left corner.
  toScreen([x, y]) {
    const { width, height } = this.svg.getBoundingClientRect();
    const [left, top, right, bottom] = this.box;
    return [((x - left) / (right - left)) * width, ((y - top) / (bottom - top)) * height];
  }

  // Returns the index of the point that is nearest to `position`, or -1 if none is within reach.
  findNearestPoint(points, position, reachPx = HANDLE_REACH_PX) {
    const [x, y] = this.toScreen(position);
    const distances = points.map((point) => this.toScreen(point)).map(([px, py]) => Math.hypot(px - x, py - y));
    return Math.min(...distances) <= reachPx ? distances.indexOf(Math.min(...distances)) : -1;
  }

  // `onPress(position)` may return [origin, onMove]. While the pointer is down, onMove then gets
  // `origin` plus the pointer's displacement, so that a press next to a point does not move it.
  listenForDrags(onPress) {
    this.svg.addEventListener("pointerdown", (press) => {
      if (press.button !== 0 || !press.isPrimary) return;
      const [startX, startY] = this.getPointerPosition(press);
      const [origin, onMove] = onPress([startX, startY]) ?? [];
      if (!onMove) return;
      this.svg.setPointerCapture(press.pointerId);
      this.svg.onpointermove = (move) => {
        const [x, y] = this.getPointerPosition(move);
        if (move.isPrimary) onMove([origin[0] + x - startX, origin[1] + y - startY]);
      };
    });
    this.svg.addEventListener("lostpointercapture", () => (this.svg.onpointermove = null));
  }

  createPolygon(points, className = "") {
    return createSvgElement("polygon", { points: points.map((point) => this.toScreen(point)).join(" "), class: className });
  }

  createHandle(point, className = "") {
    const [cx, cy] = this.toScreen(point);
    return createSvgElement("circle", { cx, cy, r: HANDLE_RADIUS_PX, class: className });
  }

  createText(point, text) {
    const [x, y] = this.toScreen(point);
    return Object.assign(createSvgElement("text", { x, y, dx: "0.6em", dy: "1.3em" }), { textContent: text });
  }
}

export const clampPoint = (point, min = 0, max = 1) => point.map((value) => Math.min(max, Math.max(min, value)));

function createSvgElement(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}
