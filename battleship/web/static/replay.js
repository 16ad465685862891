// Any game of the evaluation or duel that the command line named.

import { inOrder } from "./actions.js";
import { api } from "./api.js";
import { banner, button, counter, countOf, field, h, plural, remembered, select } from "./ui.js";
import { viewer } from "./viewer.js";

function howTo() {
  const { element: status, say } = banner();
  say("Replay saved games", "Save an evaluation or a duel, and name its folder when you start.");
  const commands =
    "python evaluate.py players=[champion,density] out=scores\npython play.py replay=scores";
  const element = h(
    "div",
    { class: "narrow" },
    h("div", { class: "row" }, status),
    h("pre", { class: "card" }, commands),
  );
  return { element, help: "", keys: {} };
}

/**
 * The maps to show when player `to` is chosen while `from` is on show with `maps`. In a duel these
 * are the same game's other side if the two were racing, and else the games against the same rival.
 */
function counterpart(from, maps, to) {
  const rivals = Object.keys(from.against).filter((name) => from.against[name] === maps);
  if (!rivals.length) return maps;
  return to.against[rivals.includes(to.name) ? from.name : rivals[0]];
}

export function replay(setup) {
  if (!setup.evaluation) return howTo();
  const { players, id } = setup.evaluation;
  const defaults = { player: players[0].name, ...players[0].worst, turn: 0, reveal: true };
  const [state, save] = remembered(`replay ${id}`, setup, defaults);
  const { element: status, say } = banner();
  let listed = null; // the player whose maps are listed
  const screen = viewer(setup, state, save);
  const player = select(
    players.map((each) => each.name),
    state.player,
    () => {
      listMaps(counterpart(listed, maps.value, players[player.selectedIndex]));
      load(0);
    },
  );
  players.forEach((each, index) => (player.options[index].textContent = each.label));
  const maps = select([], null, () => load(0));
  const game = counter(state.game, () => load(0));
  const shortcuts = ["Worst", "Median", "Best"].map((label) =>
    button(label, () => {
      ({ maps: maps.value, game: game.value } = players[player.selectedIndex][label.toLowerCase()]);
      load(0);
    }),
  );
  const choices = [field("Player", player), field("Maps", maps), field("Game", game)];
  const controls = h(
    "div",
    { class: "row choices" },
    ...choices,
    h("div", { class: "row" }, ...shortcuts),
  );
  const top = h("div", { class: "row spread" }, status, controls);
  const element = h("div", { class: "narrow" }, top, screen.element);
  const run = inOrder(element);

  /** In a duel, each player has its own: one for each opponent. */
  function listMaps(chosen) {
    listed = players[player.selectedIndex];
    const names = listed.maps;
    maps.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
    choices[1].hidden = names.length === 1;
  }

  function load(turn) {
    run(async () => {
      try {
        const choice = { player: player.value, maps: maps.value, game: countOf(game) };
        const { mean, games } = players[player.selectedIndex];
        const answer = await api("replay", choice);
        const { shots, failure, outcome } = answer.games[0];
        save(choice);
        say(
          `Game ${choice.game}: ${failure ? "unfinished" : plural(shots.length, "turn")}`,
          `${outcome ?? ""} Its mean is ${mean.toFixed(2)} over ${plural(games, "game")}.`.trim(),
        );
        screen.load(answer, turn);
      } catch (error) {
        screen.clear();
        say("Replay", "There is no game to show.");
        throw error;
      }
    });
  }

  listMaps(state.maps);
  load(state.turn);
  return { element, ...screen.mode };
}
