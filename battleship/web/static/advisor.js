// Advice for a game on a real table. The game lives in this tab; the server keeps nothing.
// advisor_state.js holds all the decisions. This file draws its state, and asks the server.

import { inOrder } from "./actions.js";
import * as game from "./advisor_state.js";
import { api, oddsFeed } from "./api.js";
import { Board } from "./board.js";
import { afloat, banner, button, card, cellName, describeShot, enable, field, h } from "./ui.js";
import { namesShips, percent, placerSelect, plural, remembered, select } from "./ui.js";

const QUESTIONS = { named: "If it sank, which ship?", hits: "If it hit or sank, which ship?" };
const IMPOSSIBLE = 422; // the status of a history that no layout fits

/** The heading and the line below it, which is short enough for two lines on a phone. */
function instructions(state) {
  const [shots, cell, entry] = [game.listed(state), game.shown(state), game.openEntry(state)];
  const turn = `Turn ${shots.length + 1}`;
  if (entry) {
    const was = cellName(shots[entry.index]);
    const title = `Correct shot ${entry.index + 1}: ${was}`;
    if (was !== cellName(cell)) {
      return [`Move ${was} to ${cellName(cell)}?`, "Enter its result to move it, or cancel."];
    }
    if (state.misfit) return [title, "That doesn't fit yet. Correct this shot or another."];
    if (entry.movable) return [title, "Enter the right result. To move it, pick its cell first."];
    return [title, "Enter the right result, or pick another cell to go on."];
  }
  if (state.misfit) return ["The shots don't fit yet", "Pick another shot to correct, or cancel."];
  if (state.won) return [`Won in ${plural(shots.length, "turn")}`, "Every ship is sunk."];
  if (!cell) return [turn, "Waiting for advice. You can also pick a cell."];
  const name = cellName(cell);
  if (game.wasRefused(state)) {
    return [`${turn}: you fired at ${name}`, "Its result was refused. Enter it again."];
  }
  return [`${turn}: fire at ${name}`, "Enter the result. If you fired elsewhere, pick that cell first."];
}

export function advisor(setup) {
  const choices = { player: null, placer: null };
  const [saved, save] = remembered("advisor", setup, { state: game.START }, choices);
  const { rules } = setup;
  let odds = null;
  let oddsFor = null; // the shots and the habits that they were asked for
  let logged = null; // the shots in the list

  const { element: status, say } = banner();
  const board = new Board(setup, "Their waters", { onPick: (cell) => act(game.pick, cell) });
  const [oddsNote, shipsAfloat] = [h("span"), h("p", { class: "note afloat" })];
  const showOdds = oddsFeed(rules, board, oddsNote, (answer) => {
    odds = answer;
    drawCall();
  });
  const advisors = setup.players.filter((each) => each.heatmap);
  const choose = (choice) => {
    save(choice);
    act(game.rethink);
  };
  const names = advisors.map((each) => each.name);
  const player = select(names, saved.player, (name) => choose({ player: name }));
  const habits = placerSelect(setup, saved.placer, (name) => choose({ placer: name }));
  const ships = { ...setup.ships, "": "Choose a ship" };
  const ship = select(ships, null, (value) => act(game.chooseShip, value ? Number(value) : null));
  ship.lastChild.hidden = true;
  ship.toggleAttribute("data-no-search"); // a result's key follows the choice of a ship
  const [call, chance] = [h("strong", { id: "call" }), h("span", { class: "note" })];
  const keyed = (label, action, look = "") =>
    button(label, action, { class: look, "aria-keyshortcuts": label[0] });
  const [miss, hit, sink] = ["Miss", "Hit", "Sink"].map((label) =>
    keyed(label, () => answer(label.toLowerCase()), "primary"),
  );
  sink.hidden = rules.sinks === "silent";
  const undo = keyed("Undo", () => act(game.undo));
  const redo = keyed("Redo", () => act(game.redo));
  const restart = button("New game", () => act(game.restart));
  const follow = button("", () => act(game.follow), { id: "offer" });
  const remove = button("Remove this shot", () => act(game.remove));
  const cancel = button("Cancel", () => act(game.cancel));
  const refusal = h("p", { class: "refusal", role: "alert" });
  const caveat = h("p", { class: "note" });
  const log = h("ol", { class: "log", reversed: "", "aria-label": "Shots so far" });
  const panel = h(
    "section",
    { class: "card" },
    h("p", { class: "call" }, call, chance),
    namesShips(rules) ? field(QUESTIONS[rules.sinks], ship) : "",
    h("div", { class: "row answers" }, miss, hit, sink),
    h("div", { class: "row" }, follow, remove, cancel),
    refusal,
    shipsAfloat,
  );
  const tools = h("div", { class: "row" }, undo, redo, restart);
  const settings = [field("Advisor", player), field("They hide their fleet", habits), caveat];
  const element = h(
    "div",
    { class: "narrow advisor" },
    status,
    h(
      "div",
      { class: "columns advice" },
      card("Chance of a ship, %", oddsNote, board.element),
      panel,
      h("section", { class: "card" }, tools, log, ...settings),
    ),
  );
  const run = inOrder(element);

  /** Take a step of advisor_state.js, show it, and ask the server about any new position. */
  function act(step, ...details) {
    save({ state: step(saved.state, ...details) });
    updateOdds();
    draw();
    if (!saved.state.answered) run(consult);
  }

  function question() {
    const history = game.listed(saved.state);
    return { rules, history, player: player.value, placer: habits.value || null };
  }

  /** However many changes have queued up, this asks only about the latest. */
  async function consult() {
    if (saved.state.answered) return;
    const query = question();
    const reply = await api("advice", query).catch((error) => error);
    if (JSON.stringify(query) !== JSON.stringify(question())) return;
    if (reply.status === IMPOSSIBLE) act(game.refuse, query.history, reply.message, reply.turn);
    else if (reply instanceof Error) throw reply;
    else act(game.accept, query.history, reply.shot);
  }

  function updateOdds() {
    const shots = saved.state.misfit ? null : game.listed(saved.state);
    const subject = JSON.stringify([shots, habits.value]);
    if (subject === oddsFor) return;
    oddsFor = subject;
    odds = null;
    showOdds(shots, habits.value || null);
  }

  function answer(result) {
    if (game.lacksShip(saved.state, result, rules)) ship.focus({ preventScroll: true });
    act(game.answer, result, rules);
  }

  function draw() {
    const { state } = saved;
    const [shots, cell, entry] = [game.listed(state), game.shown(state), game.openEntry(state)];
    const offer = game.offer(state);
    say(...instructions(state));
    board.draw({ shots, aim: cell });
    drawCall();
    drawLog();
    ship.value = (entry ?? state).ship ?? "";
    refusal.textContent = state.notice?.text ?? "";
    follow.hidden = !offer;
    follow.textContent = offer ? `Use the advice: ${cellName(offer)}` : "";
    remove.hidden = !entry;
    cancel.hidden = !entry && !state.misfit;
    shipsAfloat.textContent = afloat(setup, shots);
    for (const result of [miss, hit, sink]) enable(result, cell);
    enable(undo, game.canUndo(state));
    enable(redo, game.canRedo(state));
    enable(restart, game.canRestart(state));
    const { caveat: warning, prior } = advisors[player.selectedIndex];
    const deaf = habits.value && !prior ? "This advisor ignores habits; the chances do not." : "";
    caveat.textContent = `${warning ?? ""} ${deaf}`.trim();
  }

  function drawLog() {
    const { state } = saved;
    const shots = game.listed(state);
    const texts = shots.map((shot) => describeShot(shot, setup));
    // Only a change makes new buttons, as that takes the keyboard's focus away.
    if (logged !== texts.join("\n")) {
      logged = texts.join("\n");
      const entry = (text, index) =>
        h("li", {}, button(text, () => openEntry(index), { title: "Correct this shot" }));
      log.replaceChildren(...texts.map(entry).reverse());
    }
    const recorded = new Set(state.history.map((shot) => describeShot(shot, setup)));
    [...log.children].reverse().forEach((item, index) => {
      item.classList.toggle("changed", !recorded.has(texts[index]));
      item.classList.toggle("blamed", index + 1 === state.notice?.blamed);
    });
  }

  function openEntry(index) {
    act(game.open, index, true);
    panel.scrollIntoView({ block: "nearest" });
  }

  function drawCall() {
    const { state } = saved;
    const cell = game.shown(state);
    if (!cell) {
      call.textContent = state.won ? "Won" : "…";
      chance.textContent = "";
      return;
    }
    const facts = [`(${cell.x}, ${cell.y})`];
    if (odds && !state.entry) facts.push(`${percent(odds[cell.x][cell.y])}% to hit`);
    call.textContent = cellName(cell);
    chance.textContent = facts.join(" · ");
  }

  act(game.rethink);
  const press = (control) => (event) => {
    if (!event.repeat && !control.hidden) control.click();
  };
  return {
    element,
    marks: ["aim", "odds"],
    help: "M miss · H hit · S sink · U undo · R redo · pick a shot to correct it",
    keys: {
      m: press(miss),
      h: press(hit),
      s: press(sink),
      u: press(undo),
      r: press(redo),
      escape: press(cancel),
    },
  };
}
