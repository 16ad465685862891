// One board: cells, ships, marks and heat. A1, which is (0, 0), is the bottom left.

import { cellName, h, sameCell } from "./ui.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const SPOKEN = { miss: "miss", hit: "hit", sink: "sinking shot" };

export function cellsOf({ x, y, length, horizontal }) {
  return Array.from({ length }, (_, i) => (horizontal ? { x: x + i, y } : { x, y: y + i }));
}

/** The first shot at each cell. A repeat tells nothing new, and would turn a sink into a hit. */
export function withoutRepeats(shots) {
  const seen = new Set();
  return shots.filter((shot) => !seen.has(cellName(shot)) && seen.add(cellName(shot)));
}

function mark(kind) {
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
  #rules;
  #cursor;
  #view = {};

  /** With `onPick` the board takes clicks and keys; `onPoint` follows the mouse and the cursor. */
  constructor(rules, label, { onPick, onPoint, tone = "odds" } = {}) {
    this.#rules = rules;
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
    if (onPick) this.#listen(grid, onPick, onPoint);
    this.draw({});
  }

  #listen(grid, onPick, onPoint) {
    for (const { x, y, element } of this.#cells) {
      element.tabIndex = -1;
      element.onclick = () => onPick({ x, y });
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

  focus({ x, y } = this.#cursor) {
    this.#moveCursor(x, y);
    this.#cursor.element.focus();
  }

  /** Mark the heat as out of date, until the next is drawn. */
  awaitHeat() {
    this.element.classList.add("stale");
  }

  /** Change any of `shots`, `ships`, `heat` (percentages, indexed [x][y]) and `aim`. */
  draw(changes) {
    const { shots = [], ships = [], heat, aim } = Object.assign(this.#view, changes);
    if ("heat" in changes) this.element.classList.remove("stale");
    const results = new Map(withoutRepeats(shots).map((shot) => [cellName(shot), shot.result]));
    const solid = ships.filter((ship) => !ship.look?.includes("preview"));
    const occupied = new Set(solid.flatMap(cellsOf).map(cellName));
    const open = this.#cells.filter((cell) => !results.has(cellName(cell)));
    const hottest = Math.max(1e-9, ...open.map(({ x, y }) => heat?.[x][y] ?? 0));
    for (const cell of this.#cells) {
      const [name, { element }] = [cellName(cell), cell];
      const result = results.get(name);
      const value = result ? 0 : (heat?.[cell.x][cell.y] ?? 0);
      const figure = value ? (value < 0.5 ? "·" : String(Math.round(value))) : "";
      const aimed = sameCell(cell, aim);
      // Untouched cells keep their nodes, so that a mark's animation plays once.
      const content = `${result} ${figure} ${aimed}`;
      if (content !== cell.content) {
        element.replaceChildren(result ? mark(result) : h("span", {}, figure));
        if (aimed) element.append(mark("aim"));
        cell.content = content;
      }
      element.style.setProperty("--heat", (value / hottest) ** 1.5);
      element.classList.toggle("hot", value / hottest > 0.8);
      element.classList.toggle("fired", Boolean(result));
      element.classList.toggle("latest", sameCell(cell, shots.at(-1)));
      const facts = [
        occupied.has(name) && "ship",
        SPOKEN[result],
        value && `${Math.round(value)}%`,
      ];
      element.ariaLabel = [name, ...facts, aimed && "next shot"].filter(Boolean).join(", ");
    }
    this.#ships.replaceChildren(...ships.map((ship) => this.#hull(ship, results)));
  }

  #hull(ship, results) {
    const sunk = cellsOf(ship).every((cell) => results.has(cellName(cell)));
    const kinds = ["ship", ship.horizontal ? "lying" : "upright", ship.look ?? (sunk && "sunk")];
    const hull = h("div", { class: kinds.filter(Boolean).join(" ") });
    const [wide, tall] = ship.horizontal ? [ship.length, 1] : [1, ship.length];
    const top = this.#rules.height - ship.y - tall;
    hull.style.setProperty("--length", ship.length);
    hull.style.gridArea = `${top + 1} / ${ship.x + 1} / span ${tall} / span ${wide}`;
    return hull;
  }
}
