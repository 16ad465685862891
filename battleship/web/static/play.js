// A game against a player. The server holds the game; this tab remembers only its id.

import { api, describeOdds, oddsFeed } from "./api.js";
import { Board } from "./board.js";
import { placement } from "./placement.js";
import {
  banner,
  button,
  card,
  checkbox,
  describeShot,
  h,
  inOrder,
  plural,
  remembered,
} from "./ui.js";

export function play(setup) {
  const [state, save] = remembered("play", setup, { id: null, fleet: null, odds: false });
  const element = h("div", { class: "narrow" });
  const run = inOrder(element);
  const { element: status, say } = banner();
  const harbour = placement(setup, { state, save, say, run, onStart: start });
  const target = new Board(setup.rules, "Enemy waters", { onPick: fire });
  const home = new Board(setup.rules, "Your waters");
  const [yourScore, theirScore, oddsNote] = [h("span"), h("span"), h("span", { class: "note" })];
  const showOdds = oddsFeed((odds) => {
    target.draw({ heat: odds.percent });
    oddsNote.textContent = describeOdds(odds);
  });
  const hints = checkbox("Show the odds", state.odds, (odds) => {
    save({ odds });
    show(game);
  });
  const leave = button("", () => run(game.winner ? newGame : resign));
  const log = h("ol", { class: "log", reversed: "", "aria-label": "Shots so far", tabindex: 0 });
  const battle = h(
    "div",
    { class: "columns battle" },
    card(
      "Enemy waters",
      yourScore,
      target.element,
      h("div", { class: "row spread" }, hints, oddsNote),
    ),
    h(
      "div",
      { class: "stack" },
      card("Your waters", theirScore, home.element),
      card("Shots", "Yours, then theirs", log),
    ),
  );
  const shipCells = setup.rules.fleet.reduce((sum, length) => sum + length);
  let game = null;

  function start(opponent) {
    run(async () => {
      if (game) return;
      say("Starting the game", `${opponent} is hiding its fleet…`);
      try {
        show(await api("games", { opponent, ships: state.fleet }));
        target.focus();
      } catch (error) {
        await harbour.enter();
        throw error;
      }
    });
  }

  function fire(cell) {
    run(async () => game && !game.winner && show(await ask("/shots", cell)));
  }

  async function resign() {
    if (game && !game.winner && confirm("Give up this game?")) show(await ask("/resign", {}));
  }

  async function newGame() {
    await showHarbour();
    harbour.focus();
  }

  /** A request about this game. If the server has forgotten it, go back to placing ships. */
  async function ask(path, body) {
    try {
      return await api(`games/${state.id}${path}`, body);
    } catch (error) {
      if (error.status === 404) await showHarbour();
      throw error;
    }
  }

  async function showHarbour() {
    game = null;
    save({ id: null });
    showOdds(null);
    await harbour.enter();
    element.replaceChildren(h("div", { class: "row spread" }, status), harbour.element);
  }

  function score(shots) {
    const hits = new Set(shots.filter((s) => s.result !== "miss").map((s) => `${s.x} ${s.y}`));
    const sinks = shots.filter((shot) => shot.result === "sink").length;
    const sunk = setup.rules.sinks === "silent" ? "" : ` · ${sinks} of ${setup.ships.length} sunk`;
    return `${hits.size} of ${shipCells} hit${sunk}`;
  }

  function narrate({ opponent, winner, failure, your_shots: yours, their_shots: theirs }) {
    const turns = plural(yours.length, "turn");
    if (failure) return say("You win by forfeit", `${opponent} stopped at ${failure}`);
    if (winner === "you") {
      return say(`You win in ${turns}`, `${opponent} had not found all of your ships.`);
    }
    if (game.resigned) return say("You gave up", `Here is where ${opponent} hid its fleet.`);
    if (winner) return say(`${opponent} wins in ${turns}`, "Here is where it hid its fleet.");
    if (!yours.length) return say("Your shot", `You fire first, and ${opponent} answers.`);
    const [you, they] = [yours, theirs].map((shots) => describeShot(shots.at(-1), setup));
    say(`Turn ${yours.length + 1}`, `You: ${you}. ${opponent}: ${they}.`);
  }

  function show(view) {
    game = view;
    save({ id: game.id });
    if (battle.parentNode !== element) {
      element.replaceChildren(h("div", { class: "row spread top" }, status, leave), battle);
    }
    const hinting = state.odds && !game.winner;
    if (!hinting || !game.your_shots.length) {
      target.draw({ heat: null });
      oddsNote.textContent = "";
    }
    showOdds(hinting ? game.your_shots : null);
    target.draw({ shots: game.your_shots, ships: game.their_ships ?? [] });
    home.draw({ shots: game.their_shots, ships: game.your_ships });
    const entry = (shot) => h("span", {}, shot ? describeShot(shot, setup) : "");
    const rounds = game.your_shots.map((shot, i) =>
      h("li", {}, entry(shot), entry(game.their_shots[i])),
    );
    log.replaceChildren(...rounds.reverse());
    yourScore.textContent = score(game.your_shots);
    theirScore.textContent = score(game.their_shots);
    leave.textContent = game.winner ? "New game" : "Give up";
    leave.className = game.winner ? "primary" : "";
    narrate(game);
  }

  run(async () => (state.id ? show(await ask("")) : showHarbour()));
  return {
    element,
    help: "Arrows move on a board · Enter places or fires · R rotates",
    keys: { r: () => game || harbour.rotate() },
  };
}
