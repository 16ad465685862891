// Loads the setup and switches between the modes. Each is built on its first visit under some rules.

import { ignoreRepeats, report } from "./actions.js";
import { advisor } from "./advisor.js";
import { api } from "./api.js";
import { legend } from "./legend.js";
import { play } from "./play.js";
import { replay } from "./replay.js";
import { chooseRules, keepRules, rulesTitle } from "./rules.js";
import { banner, button, enable, h, remembered } from "./ui.js";
import { watch } from "./watch.js";

const MODES = { play, watch, replay, advisor };
const main = document.querySelector("main");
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
  main.replaceChildren(current.element);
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

/** A mode's keys work wherever the focus is, except where they would be part of what is typed. */
function onKey(event) {
  const { key, target } = event;
  const action = current?.keys[key.toLowerCase()];
  const searching = key.length === 1 && target.matches("select:not([data-no-search])");
  const typing = searching || target.closest("dialog, [data-typing]");
  if (!action || typing || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action(event);
}

async function begin() {
  const served = await api("setup", null, { once: true });
  const [state, save] = remembered("rules", served, { rules: null });
  let chosen = served;
  let refusal = null;
  try {
    if (state.rules) chosen = await api("rules", { rules: state.rules }, { once: true });
  } catch (error) {
    if (error.transient) throw error;
    refusal = new Error(`This tab's rules were refused, so these are others. ${error.message}`);
  }
  const adopt = (setup) => {
    save({ rules: setup.rules });
    keepRules(setup);
    chosen = setup;
    built = {};
    route(served, chosen);
  };
  keepRules(served);
  keepRules(chosen);
  rulesButton.onclick = () => {
    if (rulesButton.ariaDisabled !== "true") chooseRules(chosen, adopt);
  };
  rulesButton.hidden = false;
  addEventListener("hashchange", () => route(served, chosen));
  document.addEventListener("keydown", onKey);
  route(served, chosen);
  if (refusal) setTimeout(() => report(refusal)); // a mode's first action clears messages
}

function open() {
  main.replaceChildren();
  begin().catch((error) => {
    const { element, say } = banner();
    say("The page could not load", error.message);
    const again = button("Try again", open, { class: "primary" });
    main.replaceChildren(h("div", { class: "narrow" }, element, again));
  });
}

history.scrollRestoration = "manual";
ignoreRepeats();
open();
