// node contest_adapter.mjs FILE [CLASS]
// Serves a class written for the contest's TypeScript runner over the line protocol.
import { Console } from "node:console";
import { createRequire } from "node:module";
import { basename } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const RESULTS = { new: 0, miss: 1, hit: 2, sink: 3 };
const [file, name] = process.argv.slice(2);

// Stdout carries the moves, so whatever the class logs goes to stderr.
globalThis.console = new Console(process.stderr);

function describe(error) {
  const line = String(error?.stack).split(`${basename(file)}:`)[1]?.match(/^\d+/);
  const place = line ? ` (${basename(file)}, line ${line[0]})` : "";
  return `${String(error).replace(/\s+/g, " ").slice(0, 300)}${place}`;
}

async function load() {
  const module = await import(pathToFileURL(file));
  // CommonJS keeps its exports in `default`, and tsc puts `export default` in another inside that.
  const exported = { ...module, ...module.default };
  const all = Object.entries(exported).filter(([, value]) => value?.prototype);
  const classes = new Map([...all.map(([, value]) => [value.name, value]), ...all]);
  const players = new Set([...classes.values()].filter((value) => value.prototype.nextMove));
  const only = players.size === 1 ? [...players][0] : classes.get("default");
  const chosen = name ? classes.get(name) : only;
  if (chosen) return chosen;
  const cure = classes.size
    ? `Add one of these after a colon: ${[...classes.keys()].join(", ")}`
    : "If it speaks the line protocol, give it as 'cmd:node FILE'";
  throw `exports no ${name ? `class ${name}` : "single class"} with a nextMove method. ${cure}`;
}

const show = (value) => String(JSON.stringify(value)).slice(0, 60);

async function fire(player, word) {
  const move = await player.nextMove(RESULTS[word]);
  const legal = Number.isInteger(move?.x) && Number.isInteger(move?.y);
  if (legal) return `${move.x} ${move.y}`;
  return `illegal returned ${show(move)}, not {x, y} in whole numbers`;
}

async function place(player, [width, height, lengths, spacing, , seed]) {
  const size = { width: Number(width), height: Number(height), seed: Number(seed) };
  const rules = { ...size, fleet: lengths.split(",").map(Number), touching: spacing !== "apart" };
  const fleet = await player.place(rules);
  if (!Array.isArray(fleet)) return `error returned ${show(fleet)}, not an array of ships`;
  const row = (ship) => [ship.x, ship.y, ship.length, ship.horizontal ?? true];
  return `ships ${JSON.stringify(fleet.map((ship) => (Array.isArray(ship) ? ship : row(ship))))}`;
}

const answer = (text) => process.stdout.write(`${text}\n`);
const Strategy = await load().catch((error) => {
  answer(`error ${error instanceof Error ? `crashed with ${describe(error)}` : error}`);
  process.exit(1);
});
// A `place` that needs arguments is some helper of the class's own.
const methods = Strategy.prototype.place?.length === 0 ? ["place"] : [];
const required = Object.keys(createRequire(import.meta.url).cache);
const files = required.filter((path) => !path.includes("node_modules")).slice(0, 64);
answer(`ready ${JSON.stringify([methods, files])}`);

let player;
for await (const line of createInterface({ input: process.stdin })) {
  const [word, ...words] = line.split(" ");
  try {
    // The contest makes an instance for each map, so its classes need not reset themselves.
    if (word === "new") player = new Strategy();
    answer(await (word === "place" ? place(new Strategy(), words) : fire(player, word)));
  } catch (error) {
    answer(`error crashed with ${describe(error)}`);
  }
}
