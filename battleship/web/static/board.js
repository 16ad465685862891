// One board: cells, ships, marks and heat. A1, which is (0, 0), is the bottom left.

import { cellName, h, percent, sameCell } from "./ui.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const LEGIBLE = 21; // the narrowest cell that can hold a figure, in pixels
const STALE_AFTER = 500; // milliseconds
const SPOKEN = { miss: "miss", hit: "hit", sink: "sinking shot" };

export function cellsOf({ x, y, length, horizontal }) {
  return Array.from({ length }, (_, i) => (horizontal ? { x: x + i, y } : { x, y: y + i }));
}

/** The first shot at each cell. A repeat tells nothing new, and would turn a sink into a hit. */
export function withoutRepeats(shots) {
  const first = new Map();
  for (const shot of shots) {
    if (!first.has(cellName(shot))) first.set(cellName(shot), shot);
  }
  return [...first.values()];
}

export function mark(kind) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const use = document.createElementNS(svg.namespaceURI, "use");
  use.setAttribute("href", `#mark-${kind}`);
  svg.setAttribute("class", `mark ${kind}`);
  svg.append(use);
  return svg;
}

export class Board {
  #cells = [];
  #ships = h("div", { class: "ships" });
  #readout = h("p", { class: "readout", "aria-hidden": true });
  #setup;
  #rules;
  #tone;
  #expiry;
  #tapped;
  #cursor;
  #view = {};

  /**
   * With `onPick` the board takes clicks and keys, `onPoint` follows the mouse and the cursor, and
   * `onPress` gets each press on a cell. Without it, a tap spells a cell out below the board.
   */
  constructor(setup, label, { tone = "odds", ...handlers } = {}) {
    const { rules } = setup;
    const { onPick } = handlers;
    this.#setup = setup;
    this.#rules = rules;
    this.#tone = tone;
    const columns = [...Array(rules.width).keys()];
    const rows = [...Array(rules.height).keys()].reverse();
    const grid = h("div", { class: "grid", role: onPick ? "grid" : "table", "aria-label": label });
    for (const y of rows) {
      const row = columns.map((x) => {
        const element = h("div", { class: "cell", role: onPick ? "gridcell" : "cell" });
        element.dataset.cell = cellName({ x, y });
        element.title = `${cellName({ x, y })} = (${x}, ${y})`;
        return (this.#cells[x + rules.width * y] = { x, y, element });
      });
      grid.append(h("div", { role: "row" }, ...row.map((cell) => cell.element)));
    }
    const axis = (name, labels) =>
      h("div", { class: name, "aria-hidden": true }, ...labels.map((text) => h("span", {}, text)));
    this.element = h(
      "div",
      { class: `board ${tone}` },
      axis(
        "ranks",
        rows.map((y) => y + 1),
      ),
      h("div", { class: "sea" }, grid, this.#ships),
      axis(
        "files",
        columns.map((x) => cellName({ x, y: 0 })[0]),
      ),
    );
    this.element.style.setProperty("--columns", rules.width);
    this.element.style.setProperty("--rows", rules.height);
    if (onPick) this.#listen(grid, handlers);
    else this.#offerReadout();
    new ResizeObserver(() => {
      this.element.classList.toggle("tiny", grid.clientWidth < LEGIBLE * rules.width);
    }).observe(grid);
    this.draw({});
  }

  #offerReadout() {
    this.element.append(this.#readout);
    for (const cell of this.#cells) {
      cell.element.onclick = () => {
        this.#tapped = cell === this.#tapped ? null : cell;
        this.draw({});
        this.#readout.scrollIntoView({ block: "nearest" });
      };
    }
  }

  #listen(grid, { onPick, onPoint, onPress }) {
    for (const { x, y, element } of this.#cells) {
      element.tabIndex = -1;
      element.onclick = () => onPick({ x, y });
      element.onpointerdown = (event) => onPress?.({ x, y }, event);
      element.onpointerenter = () => onPoint?.({ x, y });
      element.onfocus = () => {
        this.#moveCursor(x, y);
        onPoint?.({ x, y });
      };
    }
    this.#moveCursor((this.#rules.width - 1) >> 1, (this.#rules.height - 1) >> 1);
    grid.onpointerleave = () => onPoint?.(null);
    grid.onkeydown = (event) => {
      const { x, y } = this.#cursor;
      const step = STEPS[event.key];
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (step) this.focus({ x: x + step[0], y: y + step[1] });
      else if (event.key === "Enter" || event.key === " ") onPick({ x, y });
      else return;
      event.preventDefault();
    };
  }

  // One cell is in the tab order, so Tab crosses a board in one press.
  #moveCursor(x, y) {
    const { width, height } = this.#rules;
    if (x < 0 || y < 0 || x >= width || y >= height) return;
    if (this.#cursor) this.#cursor.element.tabIndex = -1;
    this.#cursor = this.#cells[x + width * y];
    this.#cursor.element.tabIndex = 0;
  }

  /** Without a cell, this takes the keyboard and leaves the page where it is. */
  focus(cell) {
    if (cell) this.#moveCursor(cell.x, cell.y);
    this.#cursor.element.focus({ preventScroll: !cell });
  }

  /** The cell under a pointer event, if any. */
  cellAt(event) {
    const { width, height } = this.#rules;
    const sea = this.#ships.getBoundingClientRect();
    const x = Math.floor(((event.x - sea.left) / sea.width) * width);
    const y = Math.floor(((sea.bottom - event.y) / sea.height) * height);
    return x >= 0 && y >= 0 && x < width && y < height ? { x, y } : null;
  }

  /** The heat is out of date. Unless the next is drawn soon, `clear` is called to take it away. */
  expireHeat(clear) {
    this.#expiry ??= setTimeout(clear, STALE_AFTER);
  }

  /** Change any of `shots`, `ships`, `heat` (percentages, indexed [x][y]) and `aim`. */
  draw(changes) {
    const { shots = [], ships = [], heat, aim } = Object.assign(this.#view, changes);
    if ("heat" in changes) {
      clearTimeout(this.#expiry);
      this.#expiry = null;
    }
    const results = new Map(withoutRepeats(shots).map((shot) => [cellName(shot), shot]));
    const solid = ships.filter((ship) => !ship.look?.includes("preview"));
    const occupied = new Set(solid.flatMap(cellsOf).map(cellName));
    // A fired cell shows no figure, except for a player's score where it is about to fire again.
    const isOpen = (cell) =>
      !results.has(cellName(cell)) || (this.#tone === "scores" && sameCell(cell, aim));
    const open = this.#cells.filter(isOpen);
    const hottest = Math.max(1e-9, ...open.map(({ x, y }) => heat?.[x][y] ?? 0));
    for (const cell of this.#cells) {
      const shot = results.get(cellName(cell));
      const value = isOpen(cell) ? (heat?.[cell.x][cell.y] ?? 0) : 0;
      const flags = {
        hot: value / hottest > 0.8,
        fired: Boolean(shot),
        latest: sameCell(cell, shots.at(-1)),
        occupied: occupied.has(cellName(cell)),
        tapped: cell === this.#tapped,
      };
      for (const [flag, on] of Object.entries(flags)) cell.element.classList.toggle(flag, on);
      cell.element.style.setProperty("--heat", (value / hottest) ** 1.5);
      this.#fill(cell, shot, value ? percent(value) : "", sameCell(cell, aim), flags.occupied);
    }
    this.#ships.replaceChildren(...ships.map((ship) => this.#drawShip(ship, results)));
    this.#readout.textContent = this.#tapped?.element.ariaLabel ?? "";
    this.#readout.classList.toggle("inviting", Boolean(heat));
  }

  #fill(cell, shot, figure, aimed, occupied) {
    const { element } = cell;
    const [letter, named] = [this.#setup.letters[shot?.sunk], this.#setup.ships[shot?.sunk]];
    const value = this.#tone === "scores" ? `score ${figure}` : `${figure}%`;
    const facts = [occupied && "ship", SPOKEN[shot?.result], named, figure && value];
    element.ariaLabel = [cellName(cell), ...facts, aimed && "next shot"].filter(Boolean).join(", ");
    // Untouched cells keep their nodes, so that a mark's animation plays once.
    const content = `${shot?.result} ${letter} ${figure} ${aimed}`;
    if (content === cell.content) return;
    cell.content = content;
    element.replaceChildren(shot && !figure ? mark(shot.result) : h("span", {}, figure));
    if (letter) element.append(h("b", { class: "letter", "data-lower": letter >= "a" }, letter));
    if (aimed) element.append(mark("aim"));
  }

  #drawShip(ship, results) {
    const sunk = cellsOf(ship).every((cell) => results.has(cellName(cell)));
    const kinds = ["ship", ship.horizontal ? "lying" : "upright", ship.look ?? (sunk && "sunk")];
    const element = h("div", { class: kinds.filter(Boolean).join(" ") });
    const [wide, tall] = ship.horizontal ? [ship.length, 1] : [1, ship.length];
    const top = this.#rules.height - ship.y - tall;
    element.style.setProperty("--length", ship.length);
    element.style.gridArea = `${top + 1} / ${ship.x + 1} / span ${tall} / span ${wide}`;
    return element;
  }
}
