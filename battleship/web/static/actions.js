// Running what the person asks for: once, in order, and with a word when it fails.

const DOUBLE_TAP = { milliseconds: 400, pixels: 30 };
const box = document.querySelector("#problem");
const [again, dismiss] = box.querySelectorAll("button");
// Each is null, or `{ message, retry }`. A wait for the server goes before any other problem, and
// no action clears it.
let problem = null;
let wait = null;

function drawProblem() {
  const shown = wait ?? problem;
  const text = box.querySelector("p");
  box.hidden = !shown;
  again.hidden = !shown?.retry;
  // A screen reader would announce the same text anew.
  if (text.textContent !== (shown?.message ?? "")) text.textContent = shown?.message ?? "";
}

/** Show an error's message, or with null none. `retry` puts Try again beside it. */
export function report(error, retry) {
  problem = error && { message: error.message, retry };
  drawProblem();
}

/** Say that the page is waiting for the server, or with null that it no longer is. */
export function reportWait(message, retry) {
  wait = message && { message, retry };
  drawProblem();
}

again.onclick = () => {
  const { retry } = wait ?? problem;
  report(null);
  retry();
};
dismiss.onclick = () => {
  reportWait(null);
  report(null);
};

/** Returns a function that runs actions one after another, so that fast input is never lost. */
export function inOrder(element) {
  let last = Promise.resolve();
  let waiting = 0;
  return function run(action) {
    waiting += 1;
    element.ariaBusy = "true";
    last = last
      .then(() => report(null))
      .then(action)
      .catch((error) => report(error, error.transient && (() => run(action))))
      .finally(() => (element.ariaBusy = String(--waiting > 0)));
  };
}

/** Returns a function that runs one job at a time and drops all waiting jobs but the newest. */
export function newestOnly() {
  let next = null;
  let running = false;
  return async (job) => {
    next = job;
    if (running) return;
    running = true;
    while (next) {
      const current = next;
      next = null;
      await current(() => next === null).catch((error) => report(error));
    }
    running = false;
  };
}

/**
 * A double click on a button, or a held Enter, counts once. The second click is dropped wherever it
 * lands, because the first may have put a board in the button's place.
 */
export function ignoreRepeats() {
  let first = null;
  let finger = false;
  const listen = (type, listener) => addEventListener(type, listener, true);
  const drop = (event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  // Not every browser counts taps as it counts clicks.
  const isSecondTap = ({ timeStamp, x, y }) =>
    timeStamp - first.timeStamp < DOUBLE_TAP.milliseconds &&
    Math.hypot(x - first.x, y - first.y) < DOUBLE_TAP.pixels;

  listen("pointerdown", (event) => (finger = event.pointerType !== "mouse"));
  listen("click", (event) => {
    if (!event.detail) return; // a key, and no pointer
    if (first && (event.detail > 1 || (finger && isSecondTap(event)))) drop(event);
    else first = event.target.closest("button:not([data-repeats])") && event;
  });
  listen("keydown", (event) => {
    const presses = event.key === "Enter" || event.key === " ";
    const control = event.target.closest("button:not([data-repeats]), [role=gridcell]");
    if (event.repeat && presses && control) drop(event);
  });
}
