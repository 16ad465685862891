// What an opponent that learns has made of the person's fleets.

import { Board } from "./board.js";
import { card, h, plural } from "./ui.js";

/** `show` takes the server's lessons, or null for none yet. */
export function lessonsCard(setup, ...tools) {
  const board = new Board(setup, "Where it expects your ships");
  const [count, habits] = [h("span"), h("p", { class: "note" })];
  const element = card("What it has learned", count, habits, board.element, ...tools);
  element.classList.add("lessons");

  function show(lessons) {
    const games = lessons?.games ?? 0;
    count.textContent = games ? `From ${plural(games, "game")}` : "";
    const found = lessons?.habits.join(" ") || "It is sure of no habit yet.";
    habits.textContent = games
      ? `${found} This is where it expects your ships, in percent.`
      : "Nothing yet. It learns from its own shots, in every game against you.";
    board.element.hidden = !games;
    board.draw({ heat: games ? lessons.percent : null });
    for (const tool of tools) tool.hidden = !games;
  }

  return { element, show };
}
