// Choosing the rules, from a preset or by hand. The server is the judge of what can be played.

import { api } from "./api.js";
import { button, checkbox, field, h, select } from "./ui.js";

const BY_HAND = "by hand";
const PLACEMENTS = { sequential: "longest ship first", uniform: "every layout equally likely" };

function presetOf(rules, presets) {
  const fits = (preset) => Object.keys(preset).every((key) => `${preset[key]}` === `${rules[key]}`);
  return Object.keys(presets).find((name) => fits(presets[name]));
}

export function rulesTitle({ rules, presets }) {
  return presetOf(rules, presets) ?? `${rules.width}×${rules.height}`;
}

/** Opens the dialog. `onChosen` gets the setup under the new rules. */
export function chooseRules(setup, onChosen) {
  const { presets } = setup;
  const preset = select([...Object.keys(presets), BY_HAND]);
  const [width, height] = [0, 1].map(() => h("input", { type: "number", required: "" }));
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

  function read() {
    // What is no number goes as typed, so that the refusal can quote it.
    const lengths = fleet.value.match(/[^\s,;[\]]+/g) ?? [];
    return {
      width: width.valueAsNumber,
      height: height.valueAsNumber,
      fleet: lengths.map((text) => (/^\d{1,9}$/.test(text) ? Number(text) : text)),
      touching: touching.control.checked,
      sinks: sinks.value,
      placement: placement.value,
    };
  }

  function write(rules) {
    width.value = rules.width;
    height.value = rules.height;
    fleet.value = rules.fleet.join(" ");
    touching.control.checked = rules.touching;
    sinks.value = rules.sinks;
    placement.value = rules.placement;
    preset.value = presetOf(rules, presets) ?? BY_HAND;
  }

  function onEdit({ target }) {
    refusal.textContent = "";
    if (target !== preset) preset.value = presetOf(read(), presets) ?? BY_HAND;
    else if (preset.value !== BY_HAND) write(presets[preset.value]);
  }

  async function submit(event) {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    try {
      const chosen = await api("rules", { rules: read() });
      if (dialog.open) onChosen(chosen);
      dialog.close();
    } catch (error) {
      refusal.textContent = error.message;
    }
    form.ariaBusy = "false";
  }

  write(setup.rules);
  document.body.append(dialog);
  dialog.showModal();
}
