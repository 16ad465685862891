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

/** A button acts once on a double click or while Enter is held, unless it has `data-repeats`. */
export function button(label, onclick, attributes = {}) {
  const act = () => {
    if (element.ariaDisabled !== "true") onclick();
  };
  const element = h("button", { type: "button", onclick: act, ...attributes }, label);
  return element;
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
  const element = h("select", {}, ...options);
  // A list keeps the letters that are typed in it. After a choice by pointer it gives them back.
  let pointed = false;
  element.addEventListener("pointerdown", () => (pointed = true));
  element.addEventListener("keydown", () => (pointed = false));
  element.onchange = () => {
    if (pointed) element.blur();
    onchange?.(element.value);
  };
  if (pairs.some(([value]) => value === chosen)) element.value = chosen;
  return element;
}

/** A choice of placer. Its value is "" for the rules' own placement. */
export function placerSelect(setup, chosen, onchange) {
  const placers = { "": "As the rules deal", ...setup.placers };
  return select(placers, chosen ?? "", (name) => onchange(name || null));
}

/** Counts from 1. It keeps the arrow keys only while a number is being typed. */
export function counter(value, onchange) {
  const input = h("input", { type: "number", min: 1, value, onchange });
  const typing = (on) => input.toggleAttribute("data-typing", on);
  input.addEventListener("input", () => typing(true));
  input.addEventListener("keydown", ({ key }) => key === "Enter" && typing(false));
  for (const type of ["change", "blur"]) input.addEventListener(type, () => typing(false));
  return input;
}

/** A counter's number. */
export function countOf(input) {
  if (/^\d{1,15}$/.test(input.value)) return Number(input.value);
  throw new Error(`${input.ariaLabel}: type a whole number from 1 up, such as 7.`);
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

export const namesShips = (rules) => ["named", "hits"].includes(rules.sinks);
export const sameCell = (one, other) => one?.x === other?.x && one?.y === other?.y;

export function describeShot(shot, setup) {
  const ship = setup.ships[shot.sunk];
  if (shot.result === "sink") return `${cellName(shot)}, sank ${ship ?? "a ship"}`;
  return `${cellName(shot)}, ${shot.result}${ship ? ` ${ship}` : ""}`;
}

/** The ships that no result has named as sunk. Empty where the rules name none. */
export function afloat({ rules, ships }, shots) {
  if (!namesShips(rules)) return "";
  const sunk = shots.filter((shot) => shot.result === "sink").map((shot) => shot.sunk);
  const names = ships.filter((_, index) => !sunk.includes(index));
  return names.length ? `Afloat: ${names.join(", ")}.` : "";
}

/**
 * State that survives a reload, as `[state, save]`. The keys of `game` are kept for each set of
 * rules, and those of `choices` hold under all. sessionStorage keeps tabs apart.
 */
export function remembered(name, { rules }, game, choices = {}) {
  const place = (key) => `${name} ${key} ${key in choices ? "" : JSON.stringify(rules)}`;
  const state = { ...game, ...choices };
  // With storage blocked or damaged the page still works; it only forgets.
  try {
    for (const key in state) state[key] = JSON.parse(sessionStorage.getItem(place(key))) ?? state[key];
  } catch {}
  const save = (changes) => {
    Object.assign(state, changes);
    try {
      for (const key in changes) sessionStorage.setItem(place(key), JSON.stringify(state[key]));
    } catch {}
  };
  return [state, save];
}
