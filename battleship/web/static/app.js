// Loads the setup and switches between the modes. Each is built on its first visit under some rules.

import { advisor } from "./advisor.js";
import { api } from "./api.js";
import { legend } from "./legend.js";
import { play } from "./play.js";
import { replay } from "./replay.js";
import { chooseRules, rulesTitle } from "./rules.js";
import { enable, remembered, report } from "./ui.js";
import { watch } from "./watch.js";

const MODES = { play, watch, replay, advisor };
const rulesButton = document.querySelector("#rules");
let built = {};
let current = null;

/** `served` is the setup under the command line's rules, and `chosen` the one under this tab's. */
function route(served, chosen) {
  const wanted = location.hash.slice(1);
  const name = Object.hasOwn(MODES, wanted) ? wanted : served.evaluation ? "replay" : "play";
  const fixed = name === "replay" && served.evaluation;
  const setup = fixed ? served : chosen;
  report(null);
  current?.leave?.();
  current = built[name] ??= MODES[name](setup);
  document.querySelector("main").replaceChildren(current.element);
  document.querySelector("#legend").replaceChildren(...legend(setup, current.marks));
  document.querySelector("#keys").textContent = current.help;
  rulesButton.textContent = `Rules: ${rulesTitle(setup)}`;
  rulesButton.title = fixed ? `The evaluation's: ${setup.summary}` : setup.summary;
  enable(rulesButton, !fixed);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · Battleship`;
  }
  scrollTo(0, 0);
}

/** A mode's keys work wherever the focus is, except in a dialog or in a half-typed number. */
function onKey(event) {
  const action = current?.keys[event.key.toLowerCase()];
  const typing = event.target.closest("dialog, [data-typing]");
  if (!action || typing || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action(event);
}

async function begin() {
  const served = await api("setup");
  const [state, save] = remembered("rules", served, { rules: null });
  let chosen = served;
  if (state.rules) chosen = await api("rules", { rules: state.rules }).catch(() => served);
  const adopt = (setup) => {
    save({ rules: setup.rules });
    chosen = setup;
    built = {};
    route(served, chosen);
  };
  rulesButton.onclick = () => rulesButton.ariaDisabled === "true" || chooseRules(chosen, adopt);
  rulesButton.hidden = false;
  addEventListener("hashchange", () => route(served, chosen));
  document.addEventListener("keydown", onKey);
  route(served, chosen);
}

history.scrollRestoration = "manual";
document.querySelector("#problem button").onclick = () => report(null);
begin().catch(report);
