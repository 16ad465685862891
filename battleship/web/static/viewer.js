// Stepping through finished games: each player's heatmap beside the posterior.

import { newestOnly, report } from "./actions.js";
import { api, oddsFeed } from "./api.js";
import { Board, withoutRepeats } from "./board.js";
import { button, card, checkbox, describeShot, enable, h, plural } from "./ui.js";

const PACE = 450; // milliseconds a turn

function track(setup, game, ships) {
  const { rules } = setup;
  const own = new Board(setup, `${game.player}: heatmap`, { tone: "scores" });
  const odds = new Board(setup, `${game.player}: posterior`);
  const [progress, ownNote, oddsNote] = [h("span"), h("small"), h("small")];
  ownNote.classList.toggle("warning", Boolean(game.caveat));
  const caption = game.no_heatmap ?? game.caveat ?? "Scaled to its best cell";
  const forfeit =
    game.failure && h("p", { class: "refusal" }, h("b", {}, "Forfeit"), ` · ${game.failure}`);
  const figure = (board, title, note) =>
    h("figure", {}, h("figcaption", {}, h("b", {}, title), note), board.element);
  const element = card(
    game.player,
    progress,
    forfeit ?? "",
    h(
      "div",
      { class: "pair" },
      figure(own, "Its heatmap", ownNote),
      figure(odds, "Chance of a ship, %", oddsNote),
    ),
  );
  const showOdds = oddsFeed(rules, odds, oddsNote);
  const latest = newestOnly();

  function describe(shots) {
    const turns = plural(shots.length, "turn");
    if (shots.length < game.shots.length) {
      return shots.length ? describeShot(shots.at(-1), setup) : "Ready";
    }
    return game.failure ? `Unfinished after ${turns}` : `Finished in ${turns}`;
  }

  function show(turn, reveal) {
    const shots = game.shots.slice(0, turn);
    const aim = game.shots[turn];
    own.draw({
      shots,
      aim,
      ships: reveal ? ships.map((ship) => ({ ...ship, look: "outline" })) : [],
    });
    odds.draw({ shots, aim });
    progress.textContent = describe(shots);
    showOdds(withoutRepeats(shots));
    if (!game.heatmap_player) return;
    own.expireHeat(() => own.draw({ heat: null }));
    latest(async (stillWanted) => {
      // The player gets its repeats too, as they change a memory.
      const query = { rules, player: game.heatmap_player, history: shots };
      if (aim) query.aim = { x: aim.x, y: aim.y };
      const { percent, message } = aim ? await api("heatmap", query).catch((error) => error) : {};
      if (!stillWanted()) return;
      // Scores are no chances, so rounding one to 0 or 100 claims nothing.
      own.draw({ heat: percent?.map((column) => column.map(Math.round)) });
      ownNote.textContent = message ?? caption;
    });
  }

  ownNote.textContent = caption;
  return { element, show, stop: () => showOdds(null) };
}

/** `state.turn` and `state.reveal` are saved, so that a reload comes back to the same picture. */
export function viewer(setup, state, save) {
  let tracks = [];
  let length = 0;
  let timer = null;

  const stage = h("div", { class: "tracks" });
  stage.style.setProperty("--columns", setup.rules.width);
  const position = h("output", { "aria-live": "off" });
  const slider = h("input", { type: "range", min: 0, "aria-label": "Turn" });
  slider.oninput = () => seek(slider.valueAsNumber);
  const step = (symbol, label, target) =>
    button(symbol, () => seek(target()), {
      "aria-label": label,
      title: label,
      class: "step",
      "data-repeats": "",
    });
  const first = step("«", "First turn", () => 0);
  const back = step("‹", "Back", () => state.turn - 1);
  const forward = step("›", "Forward", () => state.turn + 1);
  const last = step("»", "Last turn", () => length);
  const toggle = button("Play", () => (timer ? seek(state.turn) : start()), { class: "primary" });
  const reveal = checkbox("Show ships", state.reveal, (reveal) => {
    save({ reveal });
    show(state.turn);
  });
  const buttons = h("div", { class: "row" }, first, back, toggle, forward, last);
  const transport = h("div", { class: "card transport" }, buttons, slider, position, reveal);
  const element = h("div", { class: "stack", hidden: "" }, stage, transport);

  function start() {
    timer = setInterval(
      () => (state.turn + 1 < length ? show(state.turn + 1) : seek(length)),
      PACE,
    );
    show(state.turn < length ? state.turn : 0);
  }

  function seek(turn) {
    clearInterval(timer);
    timer = null;
    show(turn);
  }

  function show(wanted) {
    const turn = Math.max(0, Math.min(wanted, length));
    report(null);
    save({ turn });
    slider.value = turn;
    position.textContent = `Turn ${turn} of ${length}`;
    toggle.textContent = timer ? "Pause" : "Play";
    for (const control of [first, back]) enable(control, turn > 0);
    for (const control of [forward, last]) enable(control, turn < length);
    for (const each of tracks) each.show(turn, state.reveal);
  }

  /** Take the games away, so that none is left on show under another's name. */
  function clear() {
    clearInterval(timer);
    timer = null;
    for (const each of tracks) each.stop();
    tracks = [];
    stage.replaceChildren();
    element.hidden = true;
  }

  function load({ games, ships }, turn) {
    clear();
    tracks = games.map((game) => track(setup, game, ships));
    slider.max = length = Math.max(...games.map((game) => game.shots.length));
    stage.replaceChildren(...tracks.map((each) => each.element));
    element.hidden = false;
    seek(turn);
  }

  const controls = { arrowleft: back, arrowright: forward, home: first, end: last, p: toggle };
  const presses = Object.entries(controls).map(([key, control]) => [
    key,
    () => {
      if (!element.hidden) control.click();
    },
  ]);
  const mode = {
    marks: ["aim", "outline", "odds", "dealt", "scores"],
    help: "← → step · Home and End jump · P plays or pauses",
    keys: Object.fromEntries(presses),
    leave: () => timer && seek(state.turn),
  };
  return { element, load, clear, mode };
}
