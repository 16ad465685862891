// Advice for a game on a real table. The history lives in this tab; the server keeps nothing.

import { inOrder } from "./actions.js";
import { api, oddsFeed } from "./api.js";
import { Board } from "./board.js";
import { timeline } from "./timeline.js";
import { afloat, banner, button, card, cellName, describeShot, enable, field, h } from "./ui.js";
import { namesShips, percent, placerSelect, plural, remembered, sameCell, select } from "./ui.js";

const QUESTIONS = { named: "If it sank, which ship?", hits: "If it hit or sank, which ship?" };
const BLANK = {
  refused: null, // a cell that was fired at, and whose result is still to be recorded
  ship: "", // the one that the next result names
};
const START = {
  ...timeline.start, // its `aim` is a cell that the user chose over the advice
  ...BLANK,
  advised: null,
  draft: null, // the history with corrections that no layout fits yet
};

export function advisor(setup) {
  const [state, save] = remembered("advisor", setup, START, { player: null, placer: null });
  const { rules } = setup;
  let odds = null;
  let logged = null; // the shots in the list
  let editing = null; // the `index` of the entry being corrected, and its `cell`
  const target = () => state.aim ?? state.refused ?? state.advised;
  const listed = () => state.draft ?? state.history;
  const aimed = () => editing?.cell ?? (state.draft ? null : target());
  const won = () => !state.advised && state.history.length > 0;
  const queued = (action) => () => run(action);

  const { element: status, say } = banner();
  const board = new Board(setup, "Their waters", { onPick: (cell) => run(() => pick(cell)) });
  const [oddsNote, shipsAfloat] = [h("span"), h("p", { class: "note afloat" })];
  const showOdds = oddsFeed(rules, board, oddsNote, (answer) => {
    odds = answer;
    drawCall();
  });
  const advisors = setup.players.filter((each) => each.heatmap);
  const names = advisors.map((each) => each.name);
  const rethink = queued(() => advise(state));
  const player = select(names, state.player, rethink);
  const habits = placerSelect(setup, "With no habits", state.placer, rethink);
  const choices = [field("Advisor", player), field("They hide their fleet", habits)];
  const ships = { ...setup.ships, "": "Choose a ship" };
  const ship = select(ships, state.ship, (value) => editing || save({ ship: value }));
  ship.lastChild.hidden = true;
  ship.toggleAttribute("data-no-search"); // a result's key follows the choice of a ship
  const [call, chance] = [h("strong", { id: "call" }), h("span", { class: "note" })];
  const keyed = (label, action, look = "") =>
    button(label, action, { class: look, "aria-keyshortcuts": label[0] });
  const [miss, hit, sink] = ["Miss", "Hit", "Sink"].map((label) =>
    keyed(label, () => answer(label.toLowerCase()), "primary"),
  );
  sink.hidden = rules.sinks === "silent";
  const undo = keyed("Undo", queued(() => (state.draft ? cancel() : go(timeline.undo(state)))));
  const redo = keyed("Redo", queued(() => go(timeline.redo(state))));
  const restart = button("New game", queued(() => go({ ...timeline.go(state, []), ...BLANK })));
  const remove = button("Remove this shot", queued(() => editing && correct()));
  const editTools = h("div", { class: "row" }, remove, button("Cancel", queued(cancel)));
  const refusal = h("p", { class: "refusal", role: "alert" });
  const caveat = h("p", { class: "note" });
  const log = h("ol", { class: "log", reversed: "", "aria-label": "Shots so far" });
  const panel = h(
    "section",
    { class: "card lead" },
    h("p", { class: "call" }, call, chance),
    namesShips(rules) ? field(QUESTIONS[rules.sinks], ship) : "",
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
      card("Chance of a ship, %", oddsNote, board.element, shipsAfloat),
      h("section", { class: "card" }, ...choices, caveat, tools, log),
    ),
  );
  const run = inOrder(element);

  /** A fired cell opens its entry. Any other becomes the aim, or the open entry's new cell. */
  function pick(cell) {
    const index = listed().findIndex((shot) => sameCell(shot, cell));
    if (index >= 0) return edit(index);
    if (editing) editing.cell = cell;
    else if (target() && !state.draft) save({ aim: cell, refused: state.aim && state.refused });
    draw();
  }

  /** Open an entry of the list, or with -1 none. */
  function edit(index) {
    const shot = listed()[index];
    editing = shot ? { index, cell: { x: shot.x, y: shot.y } } : null;
    ship.value = shot ? (shot.sunk ?? "") : state.ship;
    draw();
    if (editing) panel.scrollIntoView({ block: "nearest" });
  }

  function cancel() {
    if (state.draft) {
      save({ draft: null });
      updateOdds();
    }
    edit(-1);
  }

  /** A result belongs to the position on show. One given while the next loads is dropped. */
  function answer(result) {
    const { history } = state;
    const named = rules.sinks === "hits" ? result !== "miss" : result === "sink";
    const sunk = named && namesShips(rules) ? ship.value : null;
    run(() => {
      if (history !== state.history) return;
      if (sunk === "") {
        refusal.textContent = "Choose the ship first, then enter the result again.";
        return ship.focus();
      }
      const shot = { result, sunk: sunk && Number(sunk) };
      if (editing) return correct({ ...editing.cell, ...shot });
      if (target() && !state.draft) return record({ ...target(), ...shot });
    });
  }

  async function record(shot) {
    const aim = { x: shot.x, y: shot.y };
    const next = timeline.go({ ...state, aim }, [...state.history, shot]);
    try {
      await go({ ...next, ship: shot.result === "sink" ? "" : state.ship });
    } catch (error) {
      if (error.status !== 422) throw error;
      save({ aim: null, refused: aim });
      refuse(error, "Nothing was recorded. If an earlier result was wrong, pick it to correct it.");
    }
  }

  /** Replace the open entry with `shots`: one, or none. A true correction may need several such. */
  async function correct(...shots) {
    const draft = listed().toSpliced(editing.index, 1, ...shots);
    // After a ship is renamed, the one chosen for the next result is in doubt.
    const renamed = draft.some((shot, index) => shot.sunk !== state.history[index].sunk);
    try {
      await go({ ...timeline.go(state, draft), aim: state.aim, ship: renamed ? "" : state.ship });
    } catch (error) {
      if (error.status !== 422) throw error;
      save({ draft });
      updateOdds();
      if (!shots.length) editing = null;
      refuse(error, "Nothing was recorded yet. Correct any other wrong shot too, or cancel.");
    }
  }

  function refuse({ message, turn }, cure) {
    draw(turn);
    refusal.textContent = `${message} ${cure}`;
  }

  /** Move to another history, which ends any correction. */
  async function go(next) {
    if (next) await advise({ ...next, draft: null }, () => edit(-1));
  }

  /** A state is kept only once the server has accepted its history. */
  async function advise(next, show = draw) {
    const { history } = next;
    const chosen = { player: player.value, placer: habits.value || null };
    const { shot: advised } = await api("advice", { rules, history, ...chosen });
    const open = (cell) => (advised && !history.some((shot) => sameCell(shot, cell)) && cell) || null;
    const refused = "refused" in next ? next.refused : state.refused;
    save({ ...next, ...chosen, advised, aim: open(next.aim), refused: open(refused) });
    const { caveat: warning, prior } = advisors[player.selectedIndex];
    const deaf = chosen.placer && !prior ? "This advisor ignores habits; the chances do not." : "";
    caveat.textContent = `${warning ?? ""} ${deaf}`.trim();
    updateOdds();
    show();
  }

  function updateOdds() {
    odds = null;
    showOdds(state.draft ? null : state.history, state.placer);
  }

  /** `blamed` is the number of the shot that a refusal names. */
  function draw(blamed) {
    const { history, draft, advised } = state;
    if (logged !== listed()) drawLog(); // only then, as it takes the keyboard's focus away
    logged.forEach((_, index) => {
      log.children[logged.length - 1 - index].classList.toggle("blamed", index + 1 === blamed);
    });
    refusal.textContent = "";
    editTools.hidden = !editing && !draft;
    remove.hidden = !editing;
    board.draw({ shots: listed(), aim: aimed() });
    shipsAfloat.textContent = afloat(setup, listed());
    for (const result of [miss, hit, sink]) enable(result, aimed());
    enable(undo, draft || timeline.undo(state));
    enable(redo, !draft && timeline.redo(state));
    enable(restart, history.length);
    drawCall();
    const turn = `Turn ${history.length + 1}`;
    if (editing) {
      const was = describeShot(listed()[editing.index], setup);
      const how = "Enter the right result. If the cell was wrong, pick the right one first.";
      say(`Correct shot ${editing.index + 1}: ${was}`, how);
    } else if (draft) {
      say("Your corrections don't fit yet", "Pick another shot to correct, or cancel.");
    } else if (state.refused && !state.aim) {
      const how = "Enter its result again. If you fired elsewhere, pick that cell first.";
      say(`${turn}: you fired at ${cellName(state.refused)}`, how);
    } else if (advised) {
      const how = "Enter the result. If you fired elsewhere, pick that cell first.";
      say(`${turn}: fire at ${cellName(advised)}`, how);
    } else if (won()) say(`Won in ${plural(history.length, "turn")}`, "Every ship is sunk.");
    else say("Advisor", "There is no advice yet. If none comes, choose another advisor.");
  }

  function drawLog() {
    const recorded = new Set(state.history.map((shot) => describeShot(shot, setup)));
    const entry = (shot, index) => {
      const text = describeShot(shot, setup);
      const look = { title: "Correct this shot", class: recorded.has(text) ? "" : "changed" };
      return h("li", {}, button(text, queued(() => edit(index)), look));
    };
    logged = listed();
    log.replaceChildren(...logged.map(entry).reverse());
  }

  function drawCall() {
    const aim = aimed();
    call.textContent = aim ? cellName(aim) : won() && !state.draft ? "Won" : "…";
    if (!aim) return chance.replaceChildren();
    const facts = [`(${aim.x}, ${aim.y})`];
    if (odds && !editing) facts.push(`${percent(odds[aim.x][aim.y])}% to hit`);
    if (!editing && !sameCell(aim, state.advised)) facts.push("your choice");
    chance.textContent = facts.join(" · ");
  }

  draw();
  run(async () => {
    // The user may have fired at the cell that was on show, so other advice must not move the aim.
    const before = target();
    await advise(state);
    if (before && !sameCell(before, target())) pick(before);
  });
  const press = (control) => (event) => event.repeat || control.hidden || control.click();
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
      escape: queued(cancel),
    },
  };
}
