// Choosing the rules, from a preset or by hand. The server is the judge of what can be played.

import { api } from "./api.js";
import { button, checkbox, field, h, remembered, select } from "./ui.js";

const BY_HAND = "by hand";
const PLACEMENTS = { sequential: "longest ship first", uniform: "every layout equally likely" };
const LENGTH = /^[1-9]\d{0,2}$/;

/** The lengths in `4 3 2`, `4-3-2`, `(4, 3, 2)` and the like. Null if the text is not plain. */
function parseFleet(text) {
  const inner = text.normalize("NFKC").replace(/^[\s([{]+|[\s,;.)\]}]+$/g, "");
  // A dash with a space before it alone is a minus sign.
  const words = inner.split(/\s*[,;/+]\s*|\s+[-–]\s+|[-–]|\s+/);
  return words.every((word) => LENGTH.test(word)) ? words.map(Number) : null;
}

function presetOf(rules, presets) {
  const fits = (preset) => Object.keys(preset).every((key) => `${preset[key]}` === `${rules[key]}`);
  return Object.keys(presets).find((name) => fits(presets[name]));
}

export function rulesTitle({ rules, presets }) {
  return presetOf(rules, presets) ?? `${rules.width}×${rules.height}`;
}

const typedRules = (setup) => remembered("rules", setup, {}, { byHand: null, used: {} });

/** Rules that are no preset join this tab's list, as a game may be waiting under them. */
export function keepRules(setup) {
  const { rules, presets, summary } = setup;
  if (presetOf(rules, presets)) return;
  const [state, save] = typedRules(setup);
  save({ used: { ...state.used, [`${summary}, ${PLACEMENTS[rules.placement]}`]: rules } });
}

/** Opens the dialog. `onChosen` gets the setup under the new rules. */
export function chooseRules(setup, onChosen) {
  const [state, save] = typedRules(setup);
  const presets = { ...setup.presets, ...state.used };
  const preset = select([...Object.keys(presets), BY_HAND]);
  const [width, height] = [0, 1].map(() => h("input", { type: "number", min: 1, max: setup.max_side, required: "" }));
  const fleet = h("input", { type: "text", required: "", autocomplete: "off" });
  const touching = checkbox("Ships may touch");
  const [sinks, placement] = [setup.sinks, PLACEMENTS].map((choices) => select(choices));
  const refusal = h("p", { class: "refusal", role: "alert" });
  const cancel = button("Cancel", () => dialog.close());
  const form = h(
    "form",
    { class: "card", oninput: onEdit, onsubmit: submit },
    h("h3", {}, "Rules"),
    field("Preset", preset),
    h("div", { class: "row choices" }, field("Width", width), field("Height", height), touching),
    field("Lengths of the ships", fleet),
    field("What a result tells", sinks),
    field("Random fleets", placement),
    h("p", { class: "note" }, "A game in progress waits for you under its own rules."),
    refusal,
    h("div", { class: "row" }, h("button", { class: "primary" }, "Use these rules"), cancel),
  );
  const dialog = h("dialog", { "aria-label": "Rules", onclose: () => dialog.remove() }, form);
  let byHand = presetOf(setup.rules, setup.presets) ? state.byHand : setup.rules;

  function read() {
    return {
      width: width.valueAsNumber,
      height: height.valueAsNumber,
      fleet: parseFleet(fleet.value),
      touching: touching.control.checked,
      sinks: sinks.value,
      placement: placement.value,
    };
  }

  function write(rules, name) {
    width.value = rules.width;
    height.value = rules.height;
    fleet.value = rules.fleet?.join(" ") ?? "";
    touching.control.checked = rules.touching;
    sinks.value = rules.sinks;
    placement.value = rules.placement;
    preset.value = name;
  }

  function onEdit({ target }) {
    refusal.textContent = "";
    if (target === preset) return write(presets[preset.value] ?? byHand ?? read(), preset.value);
    preset.value = presetOf(read(), presets) ?? BY_HAND;
    if (preset.value === BY_HAND) byHand = read();
  }

  async function submit(event) {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    try {
      const rules = read();
      if (!rules.fleet) throw new Error("Type each ship's length as a whole number: 4 3 2, say.");
      const chosen = await api("rules", { rules }, { once: true });
      if (!presetOf(rules, setup.presets)) save({ byHand: rules });
      if (dialog.open) onChosen(chosen);
      dialog.close();
    } catch (error) {
      refusal.textContent = error.message;
    }
    form.ariaBusy = "false";
  }

  write(setup.rules, presetOf(setup.rules, presets) ?? BY_HAND);
  document.body.append(dialog);
  dialog.showModal();
}
