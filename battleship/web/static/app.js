// Loads the setup and switches between the modes. Each mode is built on its first visit.

import { advisor } from "./advisor.js";
import { api } from "./api.js";
import { play } from "./play.js";
import { replay } from "./replay.js";
import { report } from "./ui.js";
import { watch } from "./watch.js";

const MODES = { play, watch, replay, advisor };
const built = {};
let current = null;

function route(setup) {
  const wanted = location.hash.slice(1);
  const name = Object.hasOwn(MODES, wanted) ? wanted : setup.evaluation ? "replay" : "play";
  report(null);
  current?.leave?.();
  current = built[name] ??= MODES[name](setup);
  document.querySelector("main").replaceChildren(current.element);
  document.querySelector("#keys").textContent = current.help;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · Battleship`;
  }
}

function onKey(event) {
  const action = current?.keys[event.key.toLowerCase()];
  const typing = event.target.matches("select, input:not([type=checkbox])");
  if (!action || typing || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
}

function begin(setup) {
  const { width, height, fleet, sinks } = setup.rules;
  const summary = `${width}×${height} · ships ${fleet.join(" ")} · ${sinks} sinks`;
  document.querySelector("#rules").textContent = summary;
  addEventListener("hashchange", () => route(setup));
  document.addEventListener("keydown", onKey);
  route(setup);
}

document.querySelector("#problem button").onclick = () => report(null);
api("setup").then(begin).catch(report);
