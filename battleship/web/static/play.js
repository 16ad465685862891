// A game against a player. The server holds the game; this tab remembers only its id.

import { api, describeOdds, oddsFeed } from "./api.js";
import { Board } from "./board.js";
import { lessonsCard } from "./lessons.js";
import { placement } from "./placement.js";
import { banner, button, card, checkbox, describeShot, h } from "./ui.js";
import { inOrder, plural, remembered } from "./ui.js";

const PATIENCE = 4000; // milliseconds to wait for a move's reply, which takes no thought
const RETRY = 1500; // milliseconds between attempts to catch up

/** Each turn's shots, from the counts that the server gives. */
function turnsOf(game) {
  const [yours, theirs] = [[...game.your_shots], [...game.their_shots]];
  return game.turns.map((n) => ({
    yours: yours.splice(0, n.yours),
    theirs: theirs.splice(0, n.theirs),
  }));
}

export function play(setup) {
  // `memory` is the last game against an opponent that learns, and what that had learned by then.
  const defaults = { id: null, fleet: null, odds: false, memory: null, options: setup.options };
  const [state, save] = remembered(`play ${JSON.stringify(setup.options)}`, setup, defaults);
  const { rules } = setup;
  const element = h("div", { class: "narrow" });
  const run = inOrder(element);
  const { element: status, say } = banner();
  const harbour = placement(setup, { state, save, say, run, onStart: start });
  const target = new Board(setup, "Enemy waters", { onPick: fire });
  const home = new Board(setup, "Your waters");
  const [yourScore, theirScore, oddsNote] = [h("span"), h("span"), h("span", { class: "note" })];
  const showOdds = oddsFeed(rules, (odds) => {
    target.draw({ heat: odds.percent });
    oddsNote.textContent = describeOdds(odds);
  });
  const hints = checkbox("Show the odds", state.odds, (odds) => {
    save({ odds });
    show(game);
  });
  const giveUp = button("Give up", () => run(resign));
  const restart = button("New game", () => run(newGame));
  const top = h("div", { class: "row spread top" }, h("div", { class: "row" }, giveUp, restart));
  const log = h("ol", { class: "log", reversed: "", "aria-label": "Shots so far", tabindex: 0 });
  const lessons = lessonsCard(setup);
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
      lessons.element,
    ),
  );
  const shipCells = rules.fleet.reduce((sum, length) => sum + length);
  let game = null;
  let retry = null;

  function start(opponent) {
    run(async () => {
      if (game) return;
      say("Starting the game", `${opponent} is hiding its fleet…`);
      try {
        const { fleet: ships, options, memory } = state;
        show(await api("games", { rules, opponent, ships, options, after: memory?.id }));
        target.focus();
      } catch (error) {
        await harbour.enter();
        throw error;
      }
    });
  }

  function fire(cell) {
    run(() => game && !game.winner && ask("/shots", cell));
  }

  async function resign() {
    if (game && !game.winner && confirm("Give up this game?")) await ask("/resign", {});
  }

  async function newGame() {
    if (!game || !(game.winner || confirm("Leave this game unfinished, and start a new one?")))
      return;
    await showHarbour();
    harbour.focus();
  }

  /** Show the game after a request about it. If the server has forgotten it, start afresh. */
  async function ask(path, body) {
    clearTimeout(retry);
    try {
      show(await api(`games/${state.id}${path}`, body, AbortSignal.timeout(PATIENCE)));
    } catch (error) {
      if (error.status === 404) await showHarbour();
      else if (body && (await caughtUp())) return;
      else if (!body && !error.status)
        retry = setTimeout(() => run(() => state.id && ask("")), RETRY);
      throw error;
    }
  }

  /** After a failed move the server may be ahead: the reply was lost, or another tab has fired. */
  async function caughtUp() {
    const before = JSON.stringify(game);
    await ask("");
    return JSON.stringify(game) !== before;
  }

  async function showHarbour() {
    game = null;
    clearTimeout(retry);
    save({ id: null });
    showOdds(null);
    await harbour.enter();
    element.replaceChildren(h("div", { class: "row spread" }, status), harbour.element);
    scrollTo(0, 0);
  }

  function score(shots) {
    const hits = new Set(shots.filter((s) => s.result !== "miss").map((s) => `${s.x} ${s.y}`));
    const sinks = shots.filter((shot) => shot.result === "sink").length;
    const sunk = rules.sinks === "silent" ? "" : ` · ${sinks} of ${setup.ships.length} sunk`;
    return `${hits.size} of ${shipCells} hit${sunk}`;
  }

  const list = (shots) => shots.map((shot) => describeShot(shot, setup)).join("; ");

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
    if (!before) return say("Your shot", `You fire first, and ${opponent} answers.`);
    say(turn, `You: ${list(before.yours.slice(-1))}. ${opponent}: ${list(before.theirs)}.`);
  }

  function show(view) {
    game = view;
    save({ id: game.id });
    if (game.lessons) save({ memory: { id: game.id, lessons: game.lessons } });
    lessons.element.hidden = !game.lessons;
    lessons.show(game.lessons);
    if (battle.parentNode !== element) {
      top.prepend(status);
      element.replaceChildren(top, battle);
      scrollTo(0, 0);
    }
    const hinting = state.odds && !game.winner;
    if (!hinting || !game.your_shots.length) {
      target.draw({ heat: null });
      oddsNote.textContent = "";
    }
    showOdds(hinting ? game.your_shots : null, game.options.placer);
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
    giveUp.hidden = Boolean(game.winner);
    restart.className = game.winner ? "primary" : "";
    narrate(game, turns);
  }

  run(() => (state.id ? ask("") : showHarbour()));
  return {
    element,
    marks: ["ship", "sunk", "preview", "blocked", "odds"],
    help: "Arrows move on a board · Enter places or fires · R rotates",
    keys: { r: () => game || harbour.rotate() },
  };
}
