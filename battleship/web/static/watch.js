// Two players on the same map.

import { inOrder } from "./actions.js";
import { api } from "./api.js";
import { banner, button, counter, countOf, field, h, remembered, select } from "./ui.js";
import { viewer } from "./viewer.js";

const TITLE = "Two players, one map";

function verdict([one, other]) {
  const [a, b] = [one, other].map((game) => (game.failure ? Infinity : game.shots.length));
  if (a === b) return a === Infinity ? "Both forfeit this map." : `Both need ${a} turns here.`;
  const winner = a < b ? one : other;
  const margin =
    Math.max(a, b) === Infinity ? "by forfeit" : `${Math.min(a, b)} turns to ${Math.max(a, b)}`;
  return `${winner.player} wins this map, ${margin}.`;
}

export function watch(setup) {
  const names = setup.players.map((player) => player.name);
  const defaults = { first: names[0], second: "density", map: 1, reveal: true };
  const [state, save] = remembered("watch", setup, { turn: 0 }, defaults);
  const { element: status, say } = banner();
  const screen = viewer(setup, state, save);
  const first = select(names, state.first, () => load(0));
  const second = select(names, state.second, () => load(0));
  const map = counter(state.map, () => load(0));
  const next = button("Next map", nextMap, { "data-repeats": "" });
  const choices = [field("First player", first), field("Second player", second), field("Map", map)];
  const controls = h("div", { class: "row choices" }, ...choices, next);
  const element = h("div", {}, h("div", { class: "row spread" }, status, controls), screen.element);
  const run = inOrder(element);

  function nextMap() {
    map.stepUp();
    load(0);
  }

  function load(turn) {
    run(async () => {
      say(TITLE, "The players are firing…");
      try {
        const choice = { first: first.value, second: second.value, map: countOf(map) };
        const players = [choice.first, choice.second];
        const answer = await api("watch", { rules: setup.rules, players, map: choice.map });
        save(choice);
        say(TITLE, verdict(answer.games));
        screen.load(answer, turn);
      } catch (error) {
        screen.clear();
        say(TITLE, "There is no game to show.");
        throw error;
      }
    });
  }

  load(state.turn);
  return { element, ...screen.mode };
}
