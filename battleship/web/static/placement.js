// Placing a fleet by hand or at random. The server checks the fleet again when the game starts.

import { api } from "./api.js";
import { Board, cellsOf } from "./board.js";
import { drag } from "./drag.js";
import { FORGOTTEN, habitsCard } from "./habits.js";
import { button, card, cellName, checkbox, enable, field, h } from "./ui.js";
import { placerSelect, sameCell, select } from "./ui.js";

export function placement(setup, { state, save, say, run, onStart }) {
  const { rules } = setup;
  let held = -1;
  let horizontal = true;
  let pointer = null;
  let grip = 0; // which of its cells a dragged ship is held by

  const board = new Board(setup, "Your fleet", { onPick: pick, onPoint: point, onPress: grab });
  board.element.classList.add("placing");
  const shipList = rules.fleet.map((length, index) => {
    const picture = h("span", { class: "ship lying" });
    picture.style.setProperty("--length", length);
    picture.style.width = `${(100 * length) / Math.max(...rules.fleet)}%`;
    const item = button(h("span", {}, setup.ships[index]), () => lift(index));
    picture.onpointerdown = (event) => dragShip(event, index, 0);
    item.append(h("span", { class: "ship-picture" }, picture), h("small"));
    return item;
  });
  const about = h("p", { class: "note" });
  const names = setup.players.map((player) => player.name);
  const opponent = select(names, state.opponent, (name) => {
    save({ opponent: name });
    describeOpponent();
  });
  const placer = placerSelect(setup, state.placer, (name) => save({ placer: name ?? "" }));
  const options = [
    field("It hides its fleet", placer),
    checkbox("Another shot after a hit", state.extra_shot, (on) => save({ extra_shot: on })),
  ];
  const forget = button("Make it forget", () => {
    save({ memory: null });
    describeOpponent();
  });
  const habits = habitsCard(setup, forget);
  const rotate = button("Rotate", turn, { "aria-keyshortcuts": "R", "data-repeats": "" });
  const start = button("Start game", () => run(begin), { class: "primary start" });
  const random = button("Random", () => run(shuffle), { "data-repeats": "" });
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
      h("section", { class: "card" }, field("Opponent", opponent), about, ...options, start),
      card("Fleet", "", h("div", { class: "ship-list" }, ...shipList)),
      habits.element,
    ),
  );

  /** The held ship at a cell, pushed back onto the board where it would stick out. */
  function candidate({ x, y }) {
    const length = rules.fleet[held];
    const lying = length > rules.height || (horizontal && length <= rules.width);
    if (lying) x = Math.max(0, Math.min(x - grip, rules.width - length));
    else y = Math.max(0, Math.min(y - grip, rules.height - length));
    return { x, y, length, horizontal: lying };
  }

  function obstacle(ship) {
    const gap = rules.touching ? 0 : 1;
    const near = (a) => (b) => Math.abs(a.x - b.x) <= gap && Math.abs(a.y - b.y) <= gap;
    const blocks = (other) => cellsOf(other).some((cell) => cellsOf(ship).some(near(cell)));
    return state.fleet.findIndex((other) => other && blocks(other));
  }

  function shipAt(cell) {
    return state.fleet.findIndex((ship) => ship && cellsOf(ship).some((c) => sameCell(c, cell)));
  }

  function pick(cell) {
    pointer = cell;
    if (held < 0) lift(shipAt(cell));
    else put(cell);
  }

  /** Put the held ship down. If there is no room, `retreat` runs before the refusal is shown. */
  function put(cell, retreat) {
    const ship = candidate(cell);
    const [name, blocker] = [setup.ships[held], setup.ships[obstacle(ship)]];
    if (!blocker) {
      pointer = null; // or the next ship would show up as blocked, on top of this one
      return settle(state.fleet.with(held, ship));
    }
    retreat?.();
    const fault = rules.touching ? "overlap" : "touch";
    say("No room there", `At ${cellName(cell)}, ${name} would ${fault} ${blocker}.`);
  }

  function grab(cell, press) {
    const index = shipAt(cell);
    const ship = state.fleet[index];
    if (ship) dragShip(press, index, cell.x - ship.x + cell.y - ship.y);
  }

  /** Drag a ship by one of its cells. Dropped where it cannot lie, it goes back. */
  function dragShip(press, index, part) {
    const before = state.fleet;
    const retreat = () => {
      pointer = null;
      settle(before);
    };
    drag(press, {
      onStart() {
        grip = part;
        lift(index);
      },
      onMove: (event) => point(board.cellAt(event)),
      onEnd(released) {
        if (released && pointer) put(pointer, retreat);
        else retreat();
        grip = 0;
      },
    });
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
    settle((await api("fleet", { rules })).ships);
  }

  function prompt() {
    const way = horizontal ? "to the right" : "upwards";
    if (held < 0) say("Your fleet is ready", "Start the game, or drag a ship to move it.");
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
    shipList.forEach((item, index) => {
      const cells = state.fleet[index] && cellsOf(state.fleet[index]).map(cellName);
      const idle = index === held ? "in hand" : "to place";
      item.ariaPressed = String(index === held);
      item.lastChild.textContent = cells ? [...new Set([cells[0], cells.at(-1)])].join("–") : idle;
    });
    enable(rotate, held >= 0);
    enable(start, held < 0);
  }

  function describeOpponent() {
    const player = setup.players[opponent.selectedIndex];
    about.textContent = `${player.about} ${player.caveat ?? ""}`;
    habits.element.hidden = !player.learns;
    habits.show(null, state.memory && "Asking the server…");
    if (player.learns && state.memory) run(recall);
  }

  /** Only the server knows what the opponent still remembers. */
  async function recall() {
    const id = state.memory;
    try {
      const lessons = id && (await api(`games/${id}/lessons`));
      if (id === state.memory) habits.show(lessons);
    } catch (error) {
      if (error.status !== 404) throw error;
      save({ memory: null });
      habits.show(null, FORGOTTEN);
    }
  }

  /** Nothing can be changed meanwhile, so the game that starts is the one on show. */
  async function begin() {
    if (held >= 0 || !element.parentNode) return;
    say("Starting the game", "Your opponent is hiding its fleet…");
    element.inert = true;
    try {
      const options = { placer: placer.value || null, extra_shot: state.extra_shot };
      await onStart({ opponent: opponent.value, ships: state.fleet, options });
    } catch (error) {
      prompt();
      throw error;
    } finally {
      element.inert = false;
    }
  }

  function enter() {
    if (!state.fleet?.some(Boolean)) run(shuffle);
    settle(state.fleet ?? rules.fleet.map(() => null));
    describeOpponent();
  }

  return {
    element,
    enter,
    rotate: () => rotate.click(),
    focus: () => start.focus({ preventScroll: true }),
  };
}
