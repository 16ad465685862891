// Advice for a game on a real table. The history lives in this tab; the server keeps nothing.

import { api, describeOdds, oddsFeed } from "./api.js";
import { Board } from "./board.js";
import { banner, button, card, cellName, describeShot, enable, field, h } from "./ui.js";
import { inOrder, plural, remembered, sameCell, select } from "./ui.js";

export function advisor(setup) {
  const [state, save] = remembered("advisor", setup, { history: [], cleared: [] });
  const { sinks } = setup.rules;
  let advised = null;
  let aim = null;
  let odds = null;

  const { element: status, say } = banner();
  const board = new Board(setup.rules, "Their waters", { onPick: aimAt });
  const oddsNote = h("span");
  const showOdds = oddsFeed((answer) => {
    odds = answer;
    board.draw({ heat: odds.percent });
    oddsNote.textContent = describeOdds(odds);
    drawCall();
  });
  const names = setup.players.filter((each) => each.heatmap).map((each) => each.name);
  const player = select(names, state.player, () => run(() => advise(state.history)));
  const ship = select(setup.ships, null, () => {});
  const [call, chance] = [h("strong", { id: "call" }), h("span", { class: "note" })];
  const [miss, hit, sink] = ["Miss", "Hit", "Sink"].map((label) =>
    button(label, () => run(() => record(label.toLowerCase())), {
      class: "primary",
      "aria-keyshortcuts": label[0],
    }),
  );
  sink.hidden = sinks === "silent";
  // Undo also brings back a game that New game has just cleared.
  const earlier = () => (state.history.length ? state.history.slice(0, -1) : state.cleared);
  const undo = button("Undo", () => run(() => advise(earlier(), [])), { "aria-keyshortcuts": "U" });
  const restart = button("New game", () => run(() => advise([], state.history)));
  const refusal = h("p", { class: "refusal", role: "alert" });
  const log = h("ol", { class: "log", reversed: "", "aria-label": "Shots so far", tabindex: 0 });
  const panel = h(
    "section",
    { class: "card lead" },
    h("p", { class: "call" }, call, chance),
    sinks === "named" ? field("If it sank, which ship?", ship) : "",
    h("div", { class: "row answers" }, miss, hit, sink),
    refusal,
  );
  const tools = h("div", { class: "row choices" }, field("Advisor", player), undo, restart);
  const element = h(
    "div",
    { class: "narrow" },
    h("div", { class: "row" }, status),
    h(
      "div",
      { class: "columns advice" },
      panel,
      card("Chance of a ship, %", oddsNote, board.element),
      h("section", { class: "card" }, tools, log),
    ),
  );
  const run = inOrder(element);

  function aimAt(cell) {
    if (!advised || state.history.some((shot) => sameCell(shot, cell))) return;
    aim = cell;
    drawCall();
  }

  async function record(result) {
    if (!aim) return;
    const sunk = result === "sink" && sinks === "named" ? ship.selectedIndex : null;
    const shot = { ...aim, result, sunk };
    try {
      await advise([...state.history, shot], []);
    } catch (error) {
      if (error.status !== 422) throw error;
      refusal.textContent = `${error.message} Nothing was recorded. If an earlier result was wrong, undo back to it.`;
    }
  }

  /** The history is kept only once the server has accepted it. */
  async function advise(history, cleared = state.cleared) {
    const { shot } = await api("advice", { player: player.value, history });
    save({ history, cleared, player: player.value });
    aim = advised = shot;
    odds = null;
    refusal.textContent = "";
    board.draw({ shots: history });
    log.replaceChildren(...history.map((each) => h("li", {}, describeShot(each, setup))).reverse());
    for (const answer of [miss, hit, sink]) enable(answer, shot);
    enable(undo, history.length || cleared.length);
    enable(restart, history.length);
    const turn = `Turn ${history.length + 1}`;
    if (shot)
      say(
        `${turn}: fire at ${cellName(shot)}`,
        "Enter the result. If you fired elsewhere, pick that cell first.",
      );
    else say(`Won in ${plural(history.length, "turn")}`, "Every ship is sunk.");
    drawCall();
    showOdds(history);
  }

  function drawCall() {
    board.draw({ aim });
    call.textContent = aim ? cellName(aim) : "Won";
    const facts = aim && [
      `(${aim.x}, ${aim.y})`,
      odds && `${Math.round(odds.percent[aim.x][aim.y])}% to hit`,
      !sameCell(aim, advised) && "your choice",
    ];
    chance.textContent = facts?.filter(Boolean).join(" · ") ?? "";
  }

  run(() => advise(state.history));
  const press = (control) => () => control.hidden || control.click();
  return {
    element,
    help: "M miss · H hit · S sink · U undo",
    keys: { m: press(miss), h: press(hit), s: press(sink), u: press(undo) },
  };
}
