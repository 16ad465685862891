// What each mark and colour means. The samples have the boards' own classes, and so their looks.

import { mark } from "./board.js";
import { h, namesShips } from "./ui.js";

const sample = (kind, text = "") =>
  h("span", { class: `sample ${kind}`, "aria-hidden": true }, text);

function shipLetters({ rules, ships, letters }) {
  if (!namesShips(rules)) return null;
  const classic = ships[0].startsWith("the ");
  const key = ships.map((name, index) => `${letters[index]} ${name.replace("the ", "")}`);
  return [sample("letter", letters[0]), `The ship named${classic ? `: ${key.join(", ")}` : ""}`];
}

const ENTRIES = {
  miss: () => [mark("miss"), "Miss"],
  hit: () => [mark("hit"), "Hit"],
  sink: ({ rules }) => rules.sinks !== "silent" && [mark("sink"), "Sinking shot"],
  letter: shipLetters,
  latest: () => [sample("latest"), "Latest shot"],
  aim: () => [mark("aim"), "Next shot"],
  ship: () => [sample("ship lying"), "Ship"],
  sunk: () => [sample("ship lying sunk"), "Sunk ship"],
  outline: () => [sample("ship lying outline"), "Hidden ship"],
  preview: () => [sample("ship lying preview"), "Ship in hand"],
  blocked: () => [sample("ship lying preview blocked"), "No room"],
  odds: () => [sample("ramp odds"), "Chance of a ship, from none to the board's highest"],
  dealt: () => ["The chances take the fleet to lie as the rules deal it"],
  scores: () => [sample("ramp scores"), "The player's score, from 0 to its best cell's 100"],
};

/** The items for a mode's `marks`. A mode with no boards has none. */
export function legend(setup, marks) {
  const names = marks ? ["miss", "hit", "sink", "letter", "latest", ...marks] : [];
  const entries = names.map((name) => ENTRIES[name](setup)).filter(Boolean);
  return entries.map((entry) => h("li", {}, ...entry));
}
