// One camera's live preview, and the editors of its stalls and of their corners.
import { Viewport, clampPoint } from "./viewport.js";

const FRAME_INTERVAL_MS = 1000;
const REQUEST_TIMEOUT_MS = 8000;
const MAX_FRAME_AGE_S = 10;
const MIN_BOX_FRACTION = 0.03;
const STALL_HANDLE_REACH_PX = 12;
// A corner may lie this far outside the frame.
const CORNER_MARGIN = 0.04;
const CLOSE_UP_WIDTH_FRACTION = 0.15;

const getElement = (id) => document.getElementById(id);
const settings = getElement("camera").dataset;
const overview = new Viewport(getElement("overview"));
let frame = null;

async function fetchFrame() {
  const response = await fetch(settings.source, { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
  if (!response.ok) return "waiting";
  const [oldFrame, newFrame] = [frame, await createImageBitmap(await response.blob())];
  frame = newFrame;
  oldFrame?.close();
  overview.drawImage(frame);
  const isOld = settings.kind !== "recording" && Number(response.headers.get("Age")) > MAX_FRAME_AGE_S;
  return isOld ? "old" : null;
}

async function refreshStatus() {
  if (!getElement("camera-status")) return;
  const response = await fetch(location.href, { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
  const status = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("camera-status");
  if (status && !status.isEqualNode(getElement("camera-status"))) getElement("camera-status").replaceWith(status);
}

async function runPreviewLoop(renderShapes) {
  // Each request makes the box capture extra frames, so a hidden tab makes none.
  if (!document.hidden) {
    const bannerKey = await fetchFrame().catch(() => "old");
    const banner = getElement("frame-banner");
    Object.assign(banner, { hidden: bannerKey === null, textContent: banner.dataset[bannerKey] ?? "" });
    renderShapes();
    await refreshStatus().catch(() => {});
  }
  setTimeout(runPreviewLoop, FRAME_INTERVAL_MS, renderShapes);
}

const listBoxCorners = ([left, top, right, bottom]) => [[left, top], [right, top], [right, bottom], [left, bottom]];

function createStallShapes([name, box]) {
  return [overview.createPolygon(listBoxCorners(box)), overview.createText(box, name)];
}

// The form's rows are the editor's state. Returns the function that renders them.
function initStallEditor() {
  const rows = getElement("stall-rows");
  const getEdgeInputs = (row) => [...row.querySelectorAll(".edges input")];
  const readRow = (row) => [row.querySelector("input").value, getEdgeInputs(row).map((input) => Number(input.value))];
  const readStalls = () => [...rows.children].map(readRow);
  const listHandles = () => readStalls().flatMap(([, box]) => listBoxCorners(box));

  function renderShapes() {
    const handles = listHandles().map((point) => overview.createHandle(point));
    overview.svg.replaceChildren(...readStalls().flatMap(createStallShapes), ...handles);
  }

  function setBox(row, box) {
    getEdgeInputs(row).forEach((input, side) => (input.value = Number(box[side].toFixed(3))));
    renderShapes();
  }

  // Continues the last stall's numbering: "A09" is followed by "A10".
  function getNextName() {
    const lastName = readStalls().at(-1)?.[0] ?? "0";
    const increment = (digits) => String(Number(digits) + 1).padStart(digits.length, "0");
    return /\d$/.test(lastName) ? lastName.replace(/\d+$/, increment) : "";
  }

  function addRow(box, name = getNextName()) {
    const row = getElement("stall-row").content.firstElementChild.cloneNode(true);
    row.querySelector("input").value = name;
    row.querySelector("button").onclick = () => {
      row.remove();
      renderShapes();
    };
    rows.append(row);
    setBox(row, box);
    return row;
  }

  overview.listenForDrags((position) => {
    const handles = listHandles();
    const index = overview.findNearestPoint(handles, position, STALL_HANDLE_REACH_PX);
    let row = rows.children[Math.floor(index / 4)];
    // The diagonally opposite corner stays fixed.
    const [x0, y0] = row ? handles[index ^ 2] : position;
    const resizeBox = (point) => {
      const [x1, y1] = clampPoint(point);
      if (Math.min(Math.abs(x1 - x0), Math.abs(y1 - y0)) < MIN_BOX_FRACTION) return;
      const box = [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
      row ??= addRow(box);
      setBox(row, box);
    };
    return frame && [handles[index] ?? position, resizeBox];
  });
  rows.addEventListener("input", renderShapes);
  getElement("add-stall").onclick = () => addRow([0.4, 0.2, 0.6, 0.9]);
  for (const [name, box] of JSON.parse(settings.stalls)) addRow(box, name);
  return renderShapes;
}

// A tap on the overview adds or selects a corner, and a tap on the close-up positions it exactly.
function initCornerEditor() {
  const closeUp = new Viewport(getElement("close-up"));
  let corners = JSON.parse(settings.corners);
  let selectedIndex = corners.length - 1;
  let closeUpCentre = corners.at(-1) ?? [0.5, 0.5];

  function renderShapes() {
    if (frame) {
      const widthPx = CLOSE_UP_WIDTH_FRACTION * frame.width;
      closeUp.drawCloseUp(frame, closeUpCentre, widthPx, widthPx / 2);
    }
    for (const viewport of [overview, closeUp]) {
      const createHandle = (corner, index) => viewport.createHandle(corner, index === selectedIndex ? "selected" : "");
      viewport.svg.replaceChildren(...corners.map(createHandle));
    }
    const createInput = (name, value) => Object.assign(document.createElement("input"), { name, value });
    getElement("corner-inputs").replaceChildren(...corners.flatMap(([x, y]) => [createInput("x", x), createInput("y", y)]));
  }

  function moveCorner(point) {
    corners[selectedIndex] = clampPoint(point, -CORNER_MARGIN, 1 + CORNER_MARGIN);
    renderShapes();
  }

  function moveCornerAndCloseUp(point) {
    closeUpCentre = point;
    moveCorner(point);
  }

  function setCorners(remainingCorners) {
    [corners, selectedIndex] = [remainingCorners, remainingCorners.length - 1];
    closeUpCentre = corners.at(-1) ?? closeUpCentre;
    renderShapes();
  }

  overview.box = [-CORNER_MARGIN, -CORNER_MARGIN, 1 + CORNER_MARGIN, 1 + CORNER_MARGIN];
  overview.listenForDrags((position) => {
    if (!frame) return null;
    const index = overview.findNearestPoint(corners, position);
    selectedIndex = index < 0 ? corners.length : index;
    moveCornerAndCloseUp(corners[selectedIndex] ?? position);
    return [corners[selectedIndex], moveCornerAndCloseUp];
  });
  closeUp.listenForDrags((position) => {
    if (selectedIndex < 0) return null;
    moveCorner(position);
    return [position, moveCorner];
  });
  getElement("remove-corner").onclick = () => setCorners(corners.filter((_, index) => index !== selectedIndex));
  getElement("clear-corners").onclick = () => setCorners([]);
  return renderShapes;
}

function initStallOverlay() {
  return () => overview.svg.replaceChildren(...JSON.parse(settings.stalls).flatMap(createStallShapes));
}

const renderShapes = ({ stalls: initStallEditor, corners: initCornerEditor }[settings.step] ?? initStallOverlay)();
new ResizeObserver(renderShapes).observe(overview.element);
runPreviewLoop(renderShapes);
