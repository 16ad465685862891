// Two players on the same map.

import { api } from "./api.js";
import { banner, button, field, h, inOrder, remembered, select } from "./ui.js";
import { viewer } from "./viewer.js";

function verdict([one, other]) {
  const [a, b] = [one, other].map((game) => (game.failure ? Infinity : game.shots.length));
  if (a === b) return a === Infinity ? "Neither finishes this map." : `Both need ${a} turns here.`;
  const winner = a < b ? one : other;
  const margin =
    Math.max(a, b) === Infinity ? "by forfeit" : `${Math.min(a, b)} turns to ${Math.max(a, b)}`;
  return `${winner.player} wins this map, ${margin}.`;
}

export function watch(setup) {
  const names = setup.players.map((player) => player.name);
  const defaults = { first: names[0], second: "density", map: 1, turn: 0, reveal: true };
  const [state, save] = remembered("watch", setup, defaults);
  const { element: status, say } = banner();
  const screen = viewer(setup, state, save);
  const first = select(names, state.first, () => load(0));
  const second = select(names, state.second, () => load(0));
  const map = h("input", { type: "number", min: 1, value: state.map, onchange: () => load(0) });
  const next = button("Next map", () => {
    map.stepUp();
    load(0);
  });
  const choices = [field("First player", first), field("Second player", second), field("Map", map)];
  const controls = h("div", { class: "row choices" }, ...choices, next);
  const element = h("div", {}, h("div", { class: "row spread" }, status, controls), screen.element);
  const run = inOrder(element);

  function load(turn) {
    run(async () => {
      const choice = { first: first.value, second: second.value, map: Number(map.value) };
      const race = await api("watch", { players: [choice.first, choice.second], map: choice.map });
      save(choice);
      say("Two players, one map", verdict(race.games));
      screen.load(race, turn);
    });
  }

  say("Two players, one map", "The players are warming up…");
  load(state.turn);
  return { element, ...screen.mode };
}
