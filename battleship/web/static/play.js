// A game against a player. The server holds the game; this tab remembers only its id.

import { inOrder } from "./actions.js";
import { api, oddsFeed } from "./api.js";
import { Board } from "./board.js";
import { FORGOTTEN, habitsCard } from "./habits.js";
import { placement } from "./placement.js";
import { afloat, banner, button, card, checkbox, describeShot, h } from "./ui.js";
import { plural, remembered } from "./ui.js";

const LONGEST_NAME = 22; // letters of an opponent's name that the banner has room for

/** Each turn's shots, from the counts that the server gives. */
function turnsOf(game) {
  const [yours, theirs] = [[...game.your_shots], [...game.their_shots]];
  return game.turns.map((n) => ({
    yours: yours.splice(0, n.yours),
    theirs: theirs.splice(0, n.theirs),
  }));
}

export function play(setup) {
  const [state, save] = remembered(
    `play ${JSON.stringify(setup.options)}`,
    setup,
    { id: null, fleet: null, memory: null }, // `memory`: the last game against one that learns
    { opponent: null, odds: false, ...setup.options },
  );
  const { rules } = setup;
  const element = h("div", { class: "narrow play" });
  const run = inOrder(element);
  const { element: status, say } = banner();
  const placing = placement(setup, { state, save, say, run, onStart: start });
  const target = new Board(setup, "Enemy waters", { onPick: fire });
  const home = new Board(setup, "Your waters");
  const [yourScore, theirScore] = [h("span", { class: "score" }), h("span", { class: "score" })];
  const oddsNote = h("span", { class: "note" });
  const showOdds = oddsFeed(rules, target, oddsNote);
  const shipsAfloat = h("p", { class: "note afloat" });
  const hints = checkbox("Show the odds", state.odds, (odds) => {
    save({ odds });
    show(game);
  });
  const giveUp = button("Give up", () => run(resign));
  const restart = button("New game", () => run(newGame));
  const top = h("div", { class: "row spread top" }, h("div", { class: "row" }, giveUp, restart));
  const log = h("ol", { class: "log", reversed: "", "aria-label": "Shots so far", tabindex: 0 });
  const habits = habitsCard(setup);
  const battle = h(
    "div",
    { class: "columns battle" },
    card(
      "Enemy waters",
      yourScore,
      target.element,
      shipsAfloat,
      h("div", { class: "row spread" }, hints, oddsNote),
    ),
    h(
      "div",
      { class: "stack" },
      card("Your waters", theirScore, home.element),
      card("Shots", "Yours, then theirs", log),
      habits.element,
    ),
  );
  const shipCells = rules.fleet.reduce((sum, length) => sum + length);
  let game = null;

  async function start(choices) {
    show(await api("games", { rules, ...choices, after: state.memory }));
    target.focus();
  }

  function fire(cell) {
    run(async () => {
      if (game && !game.winner) await update(() => move("shots", cell));
    });
  }

  async function resign() {
    if (!game || game.winner || !confirm("Give up this game?")) return;
    await update(() => move("resign", {}));
  }

  function newGame() {
    if (!game) return;
    if (!game.winner && !confirm("Leave this game unfinished, and start a new one?")) return;
    showPlacement();
    placing.focus();
  }

  /** Show the game as the server has it after `request`. If it has forgotten it, start afresh. */
  async function update(request) {
    try {
      show(await request());
    } catch (error) {
      if (error.status === 404) showPlacement();
      throw error;
    }
  }

  const fetchGame = () => api(`games/${state.id}`);

  /** After a failed move the server may be ahead: the reply was lost, or another tab has fired. */
  async function move(path, body, resend = true) {
    try {
      return await api(`games/${state.id}/${path}`, body, { once: true });
    } catch (error) {
      const now = await fetchGame();
      if (now.your_shots.length > game.your_shots.length || now.winner) return now;
      if (error.status || !resend) throw error;
      return move(path, body, false);
    }
  }

  function showPlacement() {
    game = null;
    element.classList.remove("over");
    save({ id: null });
    showOdds(null);
    placing.enter();
    element.replaceChildren(h("div", { class: "row spread" }, status), placing.element);
    scrollTo(0, 0);
  }

  function score(shots) {
    const hits = new Set(shots.filter((s) => s.result !== "miss").map((s) => `${s.x} ${s.y}`));
    const sinks = shots.filter((shot) => shot.result === "sink").length;
    const sunk = rules.sinks === "silent" ? "" : ` · ${sinks} of ${setup.ships.length} sunk`;
    return `${hits.size} of ${shipCells} hit${sunk}`;
  }

  const list = (shots) => shots.map((shot) => describeShot(shot, setup)).join("; ");

  /** A run of extra shots is too long for the banner. The list of shots has it in full. */
  function sumUp(shots) {
    if (shots.length === 1) return list(shots);
    const hits = shots.filter((shot) => shot.result !== "miss").length;
    const sinks = shots.filter((shot) => shot.result === "sink").length;
    return `${shots.length} shots, ${plural(hits, "hit")}${sinks ? `, ${sinks} sunk` : ""}`;
  }

  function narrate({ opponent, winner, failure, resigned }, turns) {
    const length = plural(turns.length, "turn");
    if (failure) return say("You win by forfeit", `${opponent} stopped at ${failure}`);
    if (winner === "you") {
      return say(`You win in ${length}`, `${opponent} had not found all of your ships.`);
    }
    if (resigned) return say("You gave up", `Here is where ${opponent} hid its fleet.`);
    if (winner) return say(`${opponent} wins in ${length}`, "Here is where it hid its fleet.");
    const [now, before] = turns.toReversed();
    const turn = `Turn ${turns.length}`;
    if (now.yours.length) return say(`${turn}: fire again`, `You: ${list(now.yours.slice(-1))}.`);
    const name = opponent.length > LONGEST_NAME ? `…${opponent.slice(1 - LONGEST_NAME)}` : opponent;
    if (!before) return say("Your shot", `You fire first, and ${name} answers.`);
    say(turn, `You: ${list(before.yours.slice(-1))}. ${name}: ${sumUp(before.theirs)}.`);
  }

  function show(view) {
    game = view;
    save({ id: game.id });
    if (game.lessons) save({ memory: game.id });
    habits.element.hidden = !game.lessons;
    habits.show(game.lessons, game.forgotten && FORGOTTEN);
    if (battle.parentNode !== element) {
      top.prepend(status);
      element.replaceChildren(top, battle);
      scrollTo(0, 0);
    }
    showOdds(state.odds && !game.winner ? game.your_shots : null, game.options.placer);
    target.draw({ shots: game.your_shots, ships: game.their_ships ?? [] });
    home.draw({ shots: game.their_shots, ships: game.your_ships });
    const turns = turnsOf(game);
    const entry = ({ yours, theirs }) =>
      h("li", {}, h("span", {}, list(yours)), h("span", {}, list(theirs)));
    log.replaceChildren(
      ...turns
        .filter((turn) => turn.yours.length)
        .map(entry)
        .reverse(),
    );
    yourScore.textContent = score(game.your_shots);
    theirScore.textContent = score(game.their_shots);
    shipsAfloat.textContent = afloat(setup, game.your_shots);
    element.classList.toggle("over", Boolean(game.winner));
    giveUp.hidden = Boolean(game.winner);
    restart.className = game.winner ? "primary" : "";
    narrate(game, turns);
  }

  say("Your game", "Asking the server for it…");
  element.append(status);
  run(() => (state.id ? update(fetchGame) : showPlacement()));
  return {
    element,
    marks: ["ship", "sunk", "preview", "blocked", "odds"],
    help: "Arrows move on a board · Enter places or fires · R rotates",
    keys: {
      r: () => {
        if (!game) placing.rotate();
      },
    },
  };
}
