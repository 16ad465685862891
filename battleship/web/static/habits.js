// What an opponent that learns has made of the person's fleets.

import { Board } from "./board.js";
import { card, h, plural } from "./ui.js";

export const FORGOTTEN = "It has forgotten your games: the server no longer holds them.";
const NOTHING_YET = "Nothing yet. It learns from its own shots, in every game against you.";

/** `show` takes a game's `lessons` from the server, and what to say if they hold nothing. */
export function habitsCard(setup, ...tools) {
  const board = new Board(setup, "Where it expects your ships");
  const [count, habits] = [h("span"), h("p", { class: "note" })];
  const scope = h("p", { class: "note" }, "Each set of rules has its own memory.");
  const element = card("What it has learned", count, habits, board.element, scope, ...tools);
  element.classList.add("habits");

  function show(learned, otherwise) {
    const games = learned?.games ?? 0;
    count.textContent = games ? `From ${plural(games, "game")}` : "";
    const found = learned?.habits.join(" ") || "It is sure of no habit yet.";
    habits.textContent = games
      ? `${found} This is where it expects your ships, in percent.`
      : otherwise || NOTHING_YET;
    board.element.hidden = !games;
    board.draw({ heat: games ? learned.percent : null });
    for (const tool of tools) tool.hidden = !games;
  }

  return { element, show };
}
