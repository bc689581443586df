// The labelling page. Points are fractions of the image's width and height, as the server stores them.
import { Viewport, clampPoint } from "./viewport.js";

const REQUEST_TIMEOUT_MS = 600000;
// A second click within this time is part of a double click.
const DOUBLE_CLICK_MS = 500;
// The close-up's side, in multiples of the selected mark's.
const CLOSE_UP_SCALE = 2.2;
// A new mark's size, as a fraction of the image's shorter side.
const MARK_SIZE_FRACTIONS = { vulva: 0.07, covered: 0.07, lying: 0.4 };
const ELLIPSE_POINT_COUNT = 36;

const getElement = (id) => document.getElementById(id);
const page = getElement("labelling");
const texts = page.dataset;
const [overview, closeUp] = ["overview", "close-up"].map((id) => new Viewport(getElement(id)));
const alternativeOutlines = new WeakMap();
// Marks that the segmenter outlined. Their outlines do not follow the keypoints.
const segmentedMarks = new WeakSet();
// What each save replaced, for Undo.
const saveHistory = [];
let images = [];
let requiredCount = 0;
let imageIndex = 0;
// The image on the screen, or null: { image, bitmap, marks, selected, loadedJson, revision, editHistory }.
let current = null;
let taskQueue = Promise.resolve();
let pendingTaskCount = 0;
let lastSaveClickTime = -Infinity;

class ConflictError extends Error {}

async function sendRequest(path, image, body) {
  const url = image ? `${path}?${new URLSearchParams({ id: image.id })}` : path;
  const options = body ? { method: "PUT", body: JSON.stringify(body) } : { cache: "no-store" };
  const response = await fetch(url, { ...options, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) }).catch(() => {
    throw new Error(texts.unsent);
  });
  // The session has ended, and the reload leads to the login form.
  if (response.redirected) location.reload();
  if (response.status === 409) throw new ConflictError(texts.conflict);
  if (!response.ok || response.redirected) throw new Error(response.redirected ? texts.unsent : await response.text());
  return response;
}

const fetchJson = async (...request) => (await sendRequest(...request)).json();

function showMessage(text) {
  Object.assign(getElement("message"), { textContent: text, hidden: !text });
}

// Runs tasks one at a time and in order, so that input during a request is not lost.
function enqueueTask(task) {
  pendingTaskCount++;
  page.setAttribute("aria-busy", "true");
  showMessage("");
  taskQueue = taskQueue
    .then(task)
    .catch((error) => showMessage(error.message))
    .then(() => {
      renderPage();
      if (--pendingTaskCount === 0) page.removeAttribute("aria-busy");
    });
}

// The task runs only on the image that was on the screen at the input, never on an unseen one.
function enqueueImageTask(task) {
  const target = current;
  enqueueTask(() => target && target === current && task());
}

const isChanged = () => current !== null && JSON.stringify(current.marks) !== current.loadedJson;

async function openImage(index) {
  if (!images.length) throw new Error(texts.none);
  imageIndex = (index + images.length) % images.length;
  const image = images[imageIndex];
  current?.bitmap.close();
  current = null;
  renderPage();
  const [response, { marks, revision }] = await Promise.all([sendRequest("image", image), fetchJson("marks", image)]);
  const bitmap = await createImageBitmap(await response.blob());
  current = { image, bitmap, marks, revision, loadedJson: JSON.stringify(marks), editHistory: [] };
  image.is_saved = revision !== null;
  overview.drawImage(bitmap);
  selectMark(marks[0]);
}

const leaveImage = (index) => (!isChanged() || confirm(texts.leave)) && openImage(index);

async function saveMarks() {
  const { image, marks, revision, loadedJson } = current;
  try {
    const saved = await fetchJson("marks", image, { marks, revision });
    saveHistory.push({ image, marks, revision: saved.revision, replacedMarks: revision && JSON.parse(loadedJson) });
    Object.assign(current, { revision: saved.revision, loadedJson: JSON.stringify(marks), editHistory: [] });
  } catch (error) {
    if (error instanceof ConflictError) {
      await openImage(imageIndex);
      current.editHistory.push(marks);
    }
    throw error;
  }
  const wasSaved = image.is_saved;
  image.is_saved = true;
  const laterIndex = images.findIndex((other, index) => index > imageIndex && !other.is_saved);
  const nextIndex = laterIndex >= 0 ? laterIndex : images.findIndex((other) => !other.is_saved);
  if (nextIndex >= 0) await openImage(nextIndex);
  if (nextIndex < 0 || (!wasSaved && countSavedImages() === requiredCount)) showMessage(texts.finished);
}

// Reverts the last edit of this image, or else the last save.
async function undoChange() {
  if (!current?.editHistory.length) {
    if (!saveHistory.length) return;
    const { image, marks, revision, replacedMarks } = saveHistory.at(-1);
    await fetchJson("marks", image, { marks: replacedMarks, revision }).finally(() => saveHistory.pop());
    await openImage(images.indexOf(image));
    if (JSON.stringify(marks) === current.loadedJson) return;
    current.editHistory.push(JSON.parse(current.loadedJson), marks);
  }
  current.marks = current.editHistory.pop();
  selectMark(current.marks[0]);
}

function recordEdit() {
  current.editHistory.push(structuredClone(current.marks));
}

function updateSelected(values) {
  recordEdit();
  Object.assign(current.selected, values);
}

const toPixels = ([x, y]) => [x * current.bitmap.width, y * current.bitmap.height];
const getCentre = ({ keypoints }) => [0, 1].map((axis) => keypoints.reduce((sum, point) => sum + point[axis] / 4, 0));

function selectMark(mark) {
  current.selected = mark;
  const { bitmap } = current;
  if (!mark) return closeUp.drawCloseUp(bitmap, [0.5, 0.5], Math.max(bitmap.width, bitmap.height));
  const [top, right, bottom, left] = mark.keypoints.map(toPixels);
  const sidePx = Math.max(Math.abs(right[0] - left[0]), Math.abs(bottom[1] - top[1]), 10);
  closeUp.drawCloseUp(bitmap, getCentre(mark), CLOSE_UP_SCALE * sidePx);
}

function createEllipseMark([x, y], kind = "vulva") {
  const { width, height } = current.bitmap;
  const radiusPx = (MARK_SIZE_FRACTIONS[kind] * Math.min(width, height)) / 2;
  const outline = Array.from({ length: ELLIPSE_POINT_COUNT }, (_, index) => {
    const angle = (2 * Math.PI * index) / ELLIPSE_POINT_COUNT;
    return clampPoint([x + (radiusPx * Math.sin(angle)) / width, y - (radiusPx * Math.cos(angle)) / height]);
  });
  return { kind, outline, keypoints: outline.filter((_, index) => index % (ELLIPSE_POINT_COUNT / 4) === 0) };
}

async function addMark(point) {
  const canSegment = "canSegment" in page.dataset;
  const [mark, ...alternatives] = canSegment ? await fetchJson("outlines", current.image, point) : [createEllipseMark(point)];
  if (!mark) throw new Error(texts.not_found);
  if (canSegment) segmentedMarks.add(mark);
  alternativeOutlines.set(mark, alternatives);
  recordEdit();
  current.marks.push(mark);
  selectMark(mark);
}

function selectNextOutline() {
  const alternatives = alternativeOutlines.get(current.selected);
  if (!alternatives?.length) throw new Error(texts.not_found);
  alternatives.push({ ...current.selected });
  const { outline, keypoints } = alternatives.shift();
  updateSelected({ outline, keypoints });
  selectMark(current.selected);
}

// A rump is far larger than a vulva, so a change between the two resizes the mark.
function changeKind(kind) {
  const mark = current.selected;
  const keepsShape = segmentedMarks.has(mark) || MARK_SIZE_FRACTIONS[kind] === MARK_SIZE_FRACTIONS[mark.kind];
  updateSelected(keepsShape ? { kind } : createEllipseMark(getCentre(mark), kind));
  selectMark(mark);
}

function removeSelected() {
  recordEdit();
  current.marks = current.marks.filter((mark) => mark !== current.selected);
  selectMark(current.marks.at(-1));
}

// Returns `mark` with keypoint `index` displaced and that half of the outline stretched to follow,
// or wholly displaced if `index` is -1.
function displaceMark(mark, index, [dx, dy]) {
  const movePoint = ([x, y], weight) => [x + weight * dx, y + weight * dy];
  const [centreX, centreY] = toPixels(getCentre(mark));
  const toOffset = (point) => [toPixels(point)[0] - centreX, toPixels(point)[1] - centreY];
  function computeWeight(point) {
    if (index < 0) return 1;
    const [[x, y], [axisX, axisY]] = [toOffset(point), toOffset(mark.keypoints[index])];
    return Math.min(1, Math.max(0, (x * axisX + y * axisY) / (axisX ** 2 + axisY ** 2 || 1)));
  }
  return {
    keypoints: mark.keypoints.map((point, other) => movePoint(point, Number(index < 0 || other === index))),
    outline: mark.outline.map((point) => clampPoint(movePoint(point, computeWeight(point)))),
  };
}

function startDrag(position) {
  const mark = current?.selected;
  if (!mark) {
    enqueueImageTask(() => addMark(clampPoint(position)));
    return null;
  }
  const [target, original] = [current, { ...mark }];
  const index = closeUp.findNearestPoint(mark.keypoints, position, closeUp.element.clientWidth / 8);
  function moveMark(displacement) {
    const { keypoints, outline } = displaceMark(original, index, displacement);
    if (target !== current || keypoints.flat().some((value) => value < 0 || value > 1)) return;
    if (mark.keypoints === original.keypoints) recordEdit();
    Object.assign(mark, index >= 0 && segmentedMarks.has(mark) ? { keypoints } : { keypoints, outline });
    renderPage();
  }
  return [[0, 0], moveMark];
}

const countSavedImages = () => images.filter((image) => image.is_saved).length;

function renderPage() {
  const { marks = [], selected, revision, editHistory = [] } = current ?? {};
  for (const viewport of [overview, closeUp]) {
    const createPolygon = (mark) => viewport.createPolygon(mark.outline, `${mark.kind} ${mark === selected ? "selected" : ""}`);
    viewport.svg.replaceChildren(...marks.map(createPolygon));
    if (!current) viewport.canvas.getContext("2d").reset();
  }
  closeUp.svg.append(...(selected?.keypoints ?? []).map((point) => closeUp.createHandle(point)));
  const state = !current ? "loading" : isChanged() ? "changed" : revision ? "saved" : "proposed";
  Object.assign(getElement("state"), { className: state, textContent: texts[state] });
  const total = Math.max(requiredCount, countSavedImages());
  getElement("progress").textContent = texts.progress.replace("{n}", countSavedImages()).replace("{total}", total);
  images.forEach((image, index) => (getElement("images").options[index].text = `${image.is_saved ? "✓ " : ""}${image.name}`));
  getElement("images").selectedIndex = imageIndex;
  getElement("selected").disabled = !selected;
  getElement("kind").value = selected?.kind ?? "vulva";
  getElement("heat").value = JSON.stringify(selected?.in_heat ?? null);
  getElement("undo").disabled = !editHistory.length && !saveHistory.length;
  Object.assign(getElement("save"), { disabled: !current, textContent: marks.length ? texts.save : texts.save_empty });
}

overview.listenForDrags((position) => {
  enqueueImageTask(() => {
    const index = overview.findNearestPoint(current.marks.map(getCentre), position);
    return index < 0 ? addMark(position) : selectMark(current.marks[index]);
  });
});
closeUp.listenForDrags(startDrag);
new ResizeObserver(renderPage).observe(page);

const enqueueEdit = (edit) => enqueueImageTask(() => current.selected && edit());
getElement("save").onclick = ({ detail, timeStamp }) => {
  // `detail` is 0 for the keyboard.
  const isDoubleClick = detail > 1 || (detail === 1 && timeStamp - lastSaveClickTime < DOUBLE_CLICK_MS);
  lastSaveClickTime = timeStamp;
  if (!isDoubleClick) enqueueImageTask(saveMarks);
};
getElement("remove").onclick = () => enqueueEdit(removeSelected);
getElement("other").onclick = () => enqueueEdit(selectNextOutline);
getElement("kind").onchange = ({ target: { value } }) => enqueueEdit(() => changeKind(value));
getElement("heat").onchange = ({ target: { value } }) => enqueueEdit(() => updateSelected({ in_heat: JSON.parse(value) }));
getElement("undo").onclick = () => enqueueTask(undoChange);
getElement("back").onclick = () => enqueueTask(() => leaveImage(imageIndex - 1));
getElement("skip").onclick = () => enqueueTask(() => leaveImage(imageIndex + 1));
getElement("images").onchange = ({ target: { selectedIndex } }) => enqueueTask(() => leaveImage(selectedIndex));
window.onbeforeunload = () => isChanged() || null;
window.onkeydown = (event) => {
  const button = [...page.querySelectorAll("[data-key]")].find(({ dataset }) => dataset.key === event.key);
  if (!button || event.ctrlKey || event.metaKey || event.altKey) return;
  // A focused control keeps its own keys.
  const isNativeKey = event.target.matches(event.key === "Enter" ? "button, a" : "select");
  if (isNativeKey && !event.repeat) return;
  event.preventDefault();
  // Key auto-repeat would confirm images that the user has not reviewed.
  if (!event.repeat) button.click();
};

enqueueTask(async () => {
  ({ images, required_count: requiredCount } = await fetchJson("images"));
  getElement("images").replaceChildren(...images.map(() => new Option()));
  await openImage(Math.max(0, images.findIndex((image) => !image.is_saved)));
});
