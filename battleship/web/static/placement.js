// Placing a fleet by hand or at random. The server checks the fleet again when the game starts.

import { api } from "./api.js";
import { Board, cellsOf } from "./board.js";
import { button, card, cellName, enable, field, h, sameCell, select } from "./ui.js";

export function placement(setup, { state, save, say, run, onStart }) {
  const { rules } = setup;
  let held = -1;
  let horizontal = true;
  let pointer = null;

  const board = new Board(rules, "Your fleet", { onPick: pick, onPoint: point });
  const dock = rules.fleet.map((length, index) => {
    const hull = h("span", { class: "ship lying" });
    hull.style.setProperty("--length", length);
    hull.style.width = `${(100 * length) / Math.max(...rules.fleet)}%`;
    const item = button(h("span", {}, setup.ships[index]), () => lift(index));
    item.append(h("span", { class: "berth" }, hull), h("small"));
    return item;
  });
  const about = h("p", { class: "note" });
  const names = setup.players.map((player) => player.name);
  const opponent = select(names, state.opponent, (name) => {
    save({ opponent: name });
    draw();
  });
  const rotate = button("Rotate", turn, { "aria-keyshortcuts": "R" });
  const start = button("Start game", () => onStart(opponent.value), { class: "primary" });
  const random = button("Random", () => run(shuffle));
  const clear = button("Clear", () => settle(rules.fleet.map(() => null)));
  const tools = h("div", { class: "row" }, rotate, random, clear);
  const spacing = rules.touching ? "Ships may touch" : "Ships may not touch";
  const element = h(
    "div",
    { class: "columns" },
    card("Your waters", spacing, board.element, tools),
    h(
      "div",
      { class: "stack" },
      h("section", { class: "card" }, field("Opponent", opponent), about, start),
      card("Fleet", "", h("div", { class: "dock" }, ...dock)),
    ),
  );

  /** The held ship at a cell, pushed back onto the board where it would stick out. */
  function candidate({ x, y }) {
    const length = rules.fleet[held];
    const lying = length > rules.height || (horizontal && length <= rules.width);
    if (lying) x = Math.min(x, rules.width - length);
    else y = Math.min(y, rules.height - length);
    return { x, y, length, horizontal: lying };
  }

  function obstacle(ship) {
    const gap = rules.touching ? 0 : 1;
    const near = (a) => (b) => Math.abs(a.x - b.x) <= gap && Math.abs(a.y - b.y) <= gap;
    const blocks = (other) => cellsOf(other).some((cell) => cellsOf(ship).some(near(cell)));
    return state.fleet.findIndex((other) => other && blocks(other));
  }

  function pick(cell) {
    pointer = cell;
    const covers = (ship) => ship && cellsOf(ship).some((part) => sameCell(part, cell));
    if (held < 0) return lift(state.fleet.findIndex(covers));
    const ship = candidate(cell);
    const blocker = setup.ships[obstacle(ship)];
    if (!blocker) {
      pointer = null; // or the next ship would show up as blocked, on top of this one
      return settle(state.fleet.with(held, ship));
    }
    const fault = rules.touching ? "overlap" : "touch";
    say("No room there", `At ${cellName(cell)}, ${setup.ships[held]} would ${fault} ${blocker}.`);
  }

  function lift(index) {
    if (index < 0) return;
    horizontal = state.fleet[index]?.horizontal ?? horizontal;
    settle(state.fleet.with(index, null), index);
  }

  function settle(fleet, next = fleet.indexOf(null)) {
    save({ fleet });
    held = next;
    prompt();
  }

  function turn() {
    horizontal = !horizontal;
    prompt();
  }

  function point(cell) {
    pointer = cell;
    if (held >= 0) draw();
  }

  async function shuffle() {
    settle((await api("fleet", {})).ships);
  }

  function prompt() {
    const way = horizontal ? "to the right" : "upwards";
    if (held < 0) say("Your fleet is ready", "Start the game, or pick up a ship to move it.");
    else say(`Place ${setup.ships[held]}`, `Choose a cell. The ship runs ${way} from it.`);
    draw();
  }

  function draw() {
    const ships = state.fleet.filter(Boolean);
    if (held >= 0 && pointer) {
      const ship = candidate(pointer);
      ships.push({ ...ship, look: obstacle(ship) < 0 ? "preview" : "preview blocked" });
    }
    board.draw({ ships });
    dock.forEach((item, index) => {
      const cells = state.fleet[index] && cellsOf(state.fleet[index]).map(cellName);
      const idle = index === held ? "in hand" : "to place";
      item.ariaPressed = String(index === held);
      item.lastChild.textContent = cells ? `${cells[0]}–${cells.at(-1)}` : idle;
    });
    about.textContent = setup.players[opponent.selectedIndex].about;
    enable(rotate, held >= 0);
    enable(start, held < 0);
  }

  const enter = async () => (state.fleet ? settle(state.fleet) : shuffle());
  return { element, enter, rotate: () => rotate.click(), focus: () => start.focus() };
}
