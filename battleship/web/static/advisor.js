// Advice for a game on a real table. The history lives in this tab; the server keeps nothing.

import { api, describeOdds, oddsFeed } from "./api.js";
import { Board } from "./board.js";
import { timeline } from "./timeline.js";
import { banner, button, card, cellName, describeShot, enable, field, h } from "./ui.js";
import { inOrder, percent, placerSelect, plural, remembered, sameCell } from "./ui.js";
import { select, singleButton } from "./ui.js";

const QUESTIONS = { named: "If it sank, which ship?", hits: "If it hit or sank, which ship?" };

export function advisor(setup) {
  const [state, save] = remembered("advisor", setup, timeline.start);
  const { rules } = setup;
  let advised = null;
  let odds = null;
  let editing = null; // the `index` of the entry being corrected, and its `cell`

  const { element: status, say } = banner();
  const board = new Board(setup, "Their waters", { onPick: (cell) => run(() => pick(cell)) });
  const oddsNote = h("span");
  const showOdds = oddsFeed(rules, (answer) => {
    odds = answer;
    board.draw({ heat: odds.percent });
    oddsNote.textContent = describeOdds(odds);
    drawCall();
  });
  const advisors = setup.players.filter((each) => each.heatmap);
  const names = advisors.map((each) => each.name);
  const rethink = () => run(() => advise({ ...state, aim: ownAim() }));
  const player = select(names, state.player, rethink);
  const habits = placerSelect(setup, "With no habits", state.placer, rethink);
  const choices = [field("Advisor", player), field("They hide their fleet", habits)];
  const ship = select(setup.ships);
  const [call, chance] = [h("strong", { id: "call" }), h("span", { class: "note" })];
  const [miss, hit, sink] = ["Miss", "Hit", "Sink"].map((label) =>
    singleButton(label, () => answer(label.toLowerCase()), {
      class: "primary",
      "aria-keyshortcuts": label[0],
    }),
  );
  sink.hidden = rules.sinks === "silent";
  const [undo, redo] = ["Undo", "Redo"].map((label) =>
    button(label, () => run(() => advise(timeline[label.toLowerCase()](state))), {
      "aria-keyshortcuts": label[0],
    }),
  );
  const restart = button("New game", () => run(() => advise(timeline.go(state, []))));
  const remove = button("Remove this shot", () => run(() => editing && amend(editing.index)));
  const cancel = button("Cancel", () => run(() => edit(-1)));
  const editTools = h("div", { class: "row", hidden: "" }, remove, cancel);
  const refusal = h("p", { class: "refusal", role: "alert" });
  const caveat = h("p", { class: "note" });
  const log = h("ol", { class: "log", reversed: "", "aria-label": "Shots so far" });
  const panel = h(
    "section",
    { class: "card lead" },
    h("p", { class: "call" }, call, chance),
    rules.sinks in QUESTIONS ? field(QUESTIONS[rules.sinks], ship) : "",
    h("div", { class: "row answers" }, miss, hit, sink),
    editTools,
    refusal,
  );
  const tools = h("div", { class: "row" }, undo, redo, restart);
  const element = h(
    "div",
    { class: "narrow" },
    h("div", { class: "row" }, status),
    h(
      "div",
      { class: "columns advice" },
      panel,
      card("Chance of a ship, %", oddsNote, board.element),
      h("section", { class: "card" }, ...choices, caveat, tools, log),
    ),
  );
  const run = inOrder(element);
  const ownAim = () => (sameCell(state.aim, advised) ? null : state.aim);

  /** A fired cell opens its entry. Any other becomes the aim, or the open entry's new cell. */
  function pick(cell) {
    const index = state.history.findIndex((shot) => sameCell(shot, cell));
    if (index >= 0) return edit(index);
    if (editing) editing.cell = cell;
    else if (advised) save({ aim: cell });
    draw();
  }

  function edit(index) {
    const shot = state.history[index];
    editing = shot ? { index, cell: { x: shot.x, y: shot.y } } : null;
    ship.selectedIndex = shot?.sunk ?? ship.selectedIndex;
    draw();
    if (editing) panel.scrollIntoView({ block: "nearest" });
  }

  /** A result belongs to the position on show. One given while the next loads is dropped. */
  function answer(result) {
    const { history } = state;
    const named = rules.sinks === "hits" ? result !== "miss" : result === "sink";
    const sunk = named && rules.sinks in QUESTIONS ? ship.selectedIndex : null;
    run(() => {
      const cell = editing?.cell ?? state.aim;
      if (history !== state.history || !cell) return;
      return amend(editing?.index ?? history.length, { ...cell, result, sunk });
    });
  }

  /** Put `shots` in the place of one entry, which may lie just past the last. */
  async function amend(index, ...shots) {
    try {
      const next = timeline.go(state, state.history.toSpliced(index, 1, ...shots));
      await advise({ ...next, aim: editing && ownAim() });
    } catch (error) {
      if (error.status !== 422) throw error;
      const cure = "If an earlier result was wrong, pick that shot to correct it.";
      refusal.textContent = `${error.message} Nothing was recorded. ${cure}`;
    }
  }

  /** A state is kept only once the server has accepted its history. */
  async function advise(next) {
    if (!next) return;
    const { history } = next;
    const chosen = { player: player.value, placer: habits.value || null };
    ({ shot: advised } = await api("advice", { rules, history, ...chosen }));
    const spent = history.some((shot) => sameCell(shot, next.aim));
    save({ ...next, aim: advised && ((!spent && next.aim) || advised), ...chosen });
    editing = odds = null;
    const entry = (shot, index) =>
      button(describeShot(shot, setup), () => run(() => edit(index)), {
        title: "Correct this shot",
      });
    log.replaceChildren(...history.map((shot, index) => h("li", {}, entry(shot, index))).reverse());
    const { caveat: warning, prior } = advisors[player.selectedIndex];
    const deaf = chosen.placer && !prior ? "This advisor ignores habits; the chances do not." : "";
    caveat.textContent = `${warning ?? ""} ${deaf}`.trim();
    board.awaitHeat();
    draw();
    showOdds(history, chosen.placer);
  }

  function draw() {
    const { history, aim } = state;
    refusal.textContent = "";
    editTools.hidden = !editing;
    board.draw({ shots: history, aim: editing?.cell ?? aim });
    for (const result of [miss, hit, sink]) enable(result, editing || aim);
    enable(undo, timeline.undo(state));
    enable(redo, timeline.redo(state));
    enable(restart, history.length);
    drawCall();
    if (editing) {
      const was = describeShot(history[editing.index], setup);
      const how = "Enter the right result. If the cell was wrong, pick the right one first.";
      say(`Correct shot ${editing.index + 1}: ${was}`, how);
    } else if (aim) {
      const how = "Enter the result. If you fired elsewhere, pick that cell first.";
      say(`Turn ${history.length + 1}: fire at ${cellName(advised)}`, how);
    } else say(`Won in ${plural(history.length, "turn")}`, "Every ship is sunk.");
  }

  function drawCall() {
    const aim = editing?.cell ?? state.aim;
    call.textContent = aim ? cellName(aim) : "Won";
    if (!aim) return chance.replaceChildren();
    const facts = [`(${aim.x}, ${aim.y})`];
    if (odds && !editing) facts.push(`${percent(odds.percent[aim.x][aim.y])}% to hit`);
    if (ownAim() && !editing) facts.push("your choice");
    chance.textContent = facts.join(" · ");
  }

  say("Advisor", "There is no advice yet. If none comes, choose another advisor.");
  run(() => advise({ ...state }));
  const press = (control) => () => control.hidden || control.click();
  const once = (control) => (event) => event.repeat || press(control)();
  return {
    element,
    marks: ["aim", "odds"],
    help: "M miss · H hit · S sink · U undo · R redo · pick a shot to correct it",
    keys: {
      m: once(miss),
      h: once(hit),
      s: once(sink),
      u: press(undo),
      r: press(redo),
      escape: press(cancel),
    },
  };
}
