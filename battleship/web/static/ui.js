// Small pieces that every mode shares. Text only ever enters the page as text nodes.

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

export function button(label, onclick, attributes = {}) {
  const act = (event) => element.ariaDisabled === "true" || onclick(event);
  const element = h("button", { type: "button", onclick: act, ...attributes }, label);
  return element;
}

/** A button that acts once on a double click, or while Enter is held. */
export function singleButton(label, onclick, attributes) {
  const onkeydown = (event) => event.repeat && event.key === "Enter" && event.preventDefault();
  return button(label, (event) => event.detail > 1 || onclick(), { onkeydown, ...attributes });
}

/** Unlike `disabled`, this leaves the keyboard's focus where it is. */
export function enable(element, enabled) {
  element.ariaDisabled = String(!enabled);
}

export function field(label, control) {
  control.ariaLabel = label;
  return h("label", { class: "field" }, h("span", {}, label), control);
}

export function checkbox(label, checked, onchange) {
  const input = h("input", { type: "checkbox", onchange: () => onchange?.(input.checked) });
  input.checked = checked;
  return h("label", { class: "check" }, input, label);
}

/** `choices` is a list of names, or an object from each value to its label. */
export function select(choices, chosen, onchange) {
  const pairs = Array.isArray(choices) ? choices.map((n) => [n, n]) : Object.entries(choices);
  const options = pairs.map(([value, label]) => h("option", { value }, label));
  const element = h("select", { onchange: () => onchange?.(element.value) }, ...options);
  if (pairs.some(([value]) => value === chosen)) element.value = chosen;
  return element;
}

/** A choice of placer. Its value is "" for none, which `none` labels. */
export function placerSelect(setup, none, chosen, onchange) {
  return select({ "": none, ...setup.placers }, chosen ?? "", (name) => onchange(name || null));
}

/** Counts from 1. It keeps the arrow keys only while a number is being typed. */
export function counter(value, onchange) {
  const input = h("input", { type: "number", min: 1, value, onchange });
  for (const type of ["input", "change", "blur"]) {
    input.addEventListener(type, () => input.toggleAttribute("data-typing", type === "input"));
  }
  return input;
}

export function card(title, detail, ...children) {
  const header = h("header", {}, h("h3", {}, title), h("p", {}, detail));
  return h("section", { class: "card" }, header, ...children);
}

/** A heading and a line below it, which screen readers announce when they change. */
export function banner() {
  const [title, detail] = [h("h2"), h("p")];
  const element = h("div", { class: "banner", role: "status" }, title, detail);
  const say = (headline, text) => {
    title.textContent = headline;
    detail.textContent = text;
  };
  return { element, say };
}

export const cellName = ({ x, y }) => `${String.fromCharCode(65 + x)}${y + 1}`;
export const plural = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** A whole number, which is 0 or 100 only for a certainty. */
export function percent(value) {
  if (value > 0 && value < 1) return "<1";
  return value > 99 && value < 100 ? ">99" : String(Math.round(value));
}

export const sameCell = (one, other) => one?.x === other?.x && one?.y === other?.y;

export function describeShot(shot, setup) {
  const ship = setup.ships[shot.sunk];
  if (shot.result === "sink") return `${cellName(shot)}, sank ${ship ?? "a ship"}`;
  return `${cellName(shot)}, ${shot.result}${ship ? ` ${ship}` : ""}`;
}

/** State that survives a reload. sessionStorage belongs to one tab, which keeps tabs apart. */
export function remembered(name, setup, defaults) {
  const key = `${name} ${JSON.stringify(setup.rules)}`;
  const state = { ...defaults };
  // With storage blocked or damaged the page still works; it only forgets.
  try {
    Object.assign(state, JSON.parse(sessionStorage.getItem(key)));
  } catch {}
  const save = (changes) => {
    Object.assign(state, changes);
    try {
      sessionStorage.setItem(key, JSON.stringify(state));
    } catch {}
  };
  return [state, save];
}

export function report(error) {
  const problem = document.querySelector("#problem");
  problem.hidden = !error;
  problem.querySelector("p").textContent = error?.message ?? "";
}

/** Returns a function that runs actions one after another, so that fast input is never lost. */
export function inOrder(element) {
  let last = Promise.resolve();
  let waiting = 0;
  return (action) => {
    waiting += 1;
    element.ariaBusy = "true";
    last = last
      .then(() => report(null))
      .then(action)
      .catch(report)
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
      await current(() => next === null).catch(report);
    }
    running = false;
  };
}
