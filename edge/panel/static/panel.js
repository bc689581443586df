// Polls for page updates and submits forms with fetch. Every page also works without JavaScript.

const POLL_INTERVAL_MS = 2000;
const REQUEST_TIMEOUT_MS = 8000;
const SUBMIT_TIMEOUT_MS = 120000;
// A tap on an item this soon after it moved was aimed at the item that was there before.
const LAYOUT_SHIFT_GUARD_MS = 500;
// A click event follows its pointerup event within this time.
const CLICK_DELAY_MS = 50;
// An update would move the caret, so it waits until typing has paused for this long.
const TYPING_PAUSE_MS = 10000;
const UNDO_TOAST_MS = 10000;
const ITEM_SELECTOR = ".work-item, .row, .toast";

const getBanners = () => document.getElementById("banners");
const errorToast = document.getElementById("error-toast");
const undoContainer = document.getElementById("undo");
const dialog = document.querySelector("dialog");
const isPostResult = document.querySelector("[data-post-result]") !== null;
// The time at which each item last moved or appeared, by getItemKey.
let shiftTimes = new Map();
// Resolves when no pointer is down. Replacing a pressed button would discard its click.
let pointerReleased = Promise.resolve();
let releasePointer = () => {};
let lastInputAt = 0;
let submitCount = 0;
let newestShownSubmit = 0;

async function fetchText(url, timeoutMs, options = {}) {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), timeoutMs);
  try {
    const response = await fetch(url, { ...options, signal: controller.signal });
    if (new URL(response.url).pathname === "/login") {
      // After the reload, the login form returns to this page.
      location.reload();
      throw new Error("the session has ended");
    }
    return { ok: response.ok, url: response.url, text: await response.text() };
  } finally {
    clearTimeout(timer);
  }
}

const parseHtml = (text) => new DOMParser().parseFromString(text, "text/html");

// Removes the fragment, and the parameter that selects the entry for the undo toast.
function getPageUrl(href) {
  const url = new URL(href);
  url.searchParams.delete("entry");
  url.hash = "";
  return url.href;
}

const getItemKey = (item) => item.id || item.className + item.querySelector("[name=ids]")?.value;

function getItemPositions() {
  const items = [...document.querySelectorAll(ITEM_SELECTOR)];
  return new Map(
    items.map((item) => {
      const { left, bottom } = item.getBoundingClientRect();
      return [getItemKey(item), `${Math.round(left)},${Math.round(bottom)}`];
    }),
  );
}

// Calls changePage, and records which items it moved.
function trackLayoutShifts(changePage) {
  const oldPositions = getItemPositions();
  changePage();
  shiftTimes = new Map(
    [...getItemPositions()].map(([key, position]) => [
      key,
      position === oldPositions.get(key) ? shiftTimes.get(key) : performance.now(),
    ]),
  );
}

function hasJustMoved(form) {
  const item = form.closest(ITEM_SELECTOR);
  return item && performance.now() - shiftTimes.get(getItemKey(item)) < LAYOUT_SHIFT_GUARD_MS;
}

function updateLiveRegions(page) {
  const restoreFocus = saveFocus();
  for (const input of document.querySelectorAll(".work-item [name=sire]")) {
    const newItem = page.getElementById(input.closest(".work-item").id);
    const newInput = newItem?.querySelector("[name=sire]");
    if (newInput) newInput.value = input.value;
  }
  trackLayoutShifts(() => {
    for (const region of document.querySelectorAll("[data-live]")) {
      const replacement = page.getElementById(region.id);
      if (replacement && !replacement.isEqualNode(region)) region.replaceWith(replacement);
    }
  });
  restoreFocus();
}

// Returns a function that restores the focus. If the focused item was removed, the next item gets
// it, and not one of its buttons, so that key auto-repeat submits nothing more.
function saveFocus() {
  const getControls = (element) => [...element.querySelectorAll("a, button, [name=sire]")];
  const focused = document.activeElement;
  const container = focused.closest("[id]");
  if (!container) return () => {};
  const index = getControls(container).indexOf(focused);
  const items = [...document.querySelectorAll(".work-item")];
  const nextId = items[items.indexOf(container) + 1]?.id;
  return () => {
    if (focused.isConnected) return;
    const newContainer = document.getElementById(container.id);
    const target = newContainer
      ? (getControls(newContainer)[index] ?? newContainer)
      : document.getElementById(nextId);
    target?.focus({ preventScroll: true });
  };
}

async function refreshPage() {
  const newestSubmitBefore = newestShownSubmit;
  const revision = await fetchText("/revision", REQUEST_TIMEOUT_MS);
  if (!revision.ok) throw new Error("GET /revision failed");
  if (isPostResult || revision.text === getBanners().dataset.revision) return;
  const page = await fetchText(location.href, REQUEST_TIMEOUT_MS);
  if (!page.ok) throw new Error(`GET ${location.href} failed`);
  await pointerReleased;
  const isTyping = document.activeElement.matches("[data-live] input");
  if (isTyping && performance.now() - lastInputAt < TYPING_PAUSE_MS) return;
  if (newestShownSubmit === newestSubmitBefore) updateLiveRegions(parseHtml(page.text));
}

async function pollServer() {
  if (document.hidden) return;
  const isOffline = await refreshPage().then(() => false, () => true);
  document.body.classList.toggle("is-offline", isOffline);
}

async function runPollLoop() {
  await pollServer();
  setTimeout(runPollLoop, POLL_INTERVAL_MS);
}

function showError(text) {
  errorToast.textContent = text;
  errorToast.hidden = false;
}

function showUndoToast(toast) {
  trackLayoutShifts(() => undoContainer.replaceChildren(...(toast ? [toast] : [])));
  setTimeout(() => toast?.remove(), UNDO_TOAST_MS);
}

async function submitForm(form, button) {
  const body = new URLSearchParams(new FormData(form));
  if (button?.name) body.set(button.name, button.value);
  form.setAttribute("aria-busy", "true");
  errorToast.hidden = true;
  const submitNumber = ++submitCount;
  try {
    const options = { method: "POST", body };
    const response = await fetchText(form.getAttribute("action"), SUBMIT_TIMEOUT_MS, options);
    const page = parseHtml(response.text);
    const question = page.getElementById("question");
    dialog.close();
    if (question) {
      dialog.replaceChildren(question);
      return dialog.showModal();
    }
    if (!response.ok) return showError(page.getElementById("reason")?.textContent ?? response.text);
    if (getPageUrl(response.url) !== getPageUrl(location.href)) return location.assign(response.url);
    await pointerReleased;
    // On a slow link, responses can arrive out of order.
    if (submitNumber < newestShownSubmit) return;
    newestShownSubmit = submitNumber;
    updateLiveRegions(page);
    showUndoToast(page.querySelector("#undo > *"));
  } catch {
    showError(getBanners().dataset.unsent);
  } finally {
    form.removeAttribute("aria-busy");
  }
}

// Selects `reply` in each line of the form that has no answer yet.
function selectForUnansweredLines(form, reply) {
  for (const skipInput of form.querySelectorAll("[type=radio][value='']:checked")) {
    const input = skipInput.closest("fieldset").querySelector(`[value="${reply}"]`);
    if (input) input.checked = true;
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || (event.submitter ?? form).closest("[data-native-submit]")) return;
  event.preventDefault();
  if (hasJustMoved(form)) showError(getBanners().dataset.moved);
  else if (!form.hasAttribute("aria-busy")) submitForm(form, event.submitter);
});
document.addEventListener("click", (event) => {
  const { target } = event;
  if (target.closest("[data-close-dialog]")) {
    event.preventDefault();
    dialog.close();
  }
  if (target.closest("[data-print]")) window.print();
  if (target.dataset.selectAll) selectForUnansweredLines(target.form, target.dataset.selectAll);
  if (target === errorToast) errorToast.hidden = true;
  if (undoContainer.contains(target) && !target.closest("a, button")) showUndoToast(null);
});
for (const eventType of ["focusin", "input"]) {
  document.addEventListener(eventType, () => (lastInputAt = performance.now()));
}
document.addEventListener("pointerdown", () => {
  releasePointer();
  pointerReleased = new Promise((resolve) => {
    releasePointer = resolve;
    setTimeout(resolve, REQUEST_TIMEOUT_MS);
  });
});
for (const eventType of ["pointerup", "pointercancel"]) {
  document.addEventListener(eventType, () => setTimeout(releasePointer, CLICK_DELAY_MS));
}
// Refresh as soon as a hidden tab becomes visible, so that it shows no outdated items.
document.addEventListener("visibilitychange", pollServer);
if (undoContainer.firstElementChild) {
  showUndoToast(undoContainer.firstElementChild);
  history.replaceState(null, "", getPageUrl(location.href));
}
setTimeout(runPollLoop, POLL_INTERVAL_MS);
