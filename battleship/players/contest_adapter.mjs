// node contest_adapter.mjs FILE [CLASS]
// Serves a class written for the contest's TypeScript runner over the line protocol.
import { Console } from "node:console";
import { basename } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const RESULTS = { new: 0, again: 0, miss: 1, hit: 2, sink: 3 };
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
  const exported = { ...module.default, ...module }; // CommonJS keeps its exports in `default`
  const classes = Object.keys(exported).filter((key) => exported[key]?.prototype);
  const players = classes.filter((key) => exported[key].prototype.nextMove);
  const chosen = name || (new Set(players.map((key) => exported[key])).size === 1 && players[0]);
  if (classes.includes(chosen)) return exported[chosen];
  const cure = classes.length
    ? `Add one of these after a colon: ${classes.join(", ")}`
    : "If it speaks the line protocol, give it as 'cmd:node FILE'";
  throw `exports no ${name ? `class ${name}` : "single class"} with a nextMove method. ${cure}`;
}

const answer = (text) => process.stdout.write(`${text}\n`);
const Strategy = await load().catch((error) => {
  answer(`error ${error instanceof Error ? `crashed with ${describe(error)}` : error}`);
  process.exit(1);
});
answer("ready");

let player;
for await (const line of createInterface({ input: process.stdin })) {
  const [word] = line.split(" ");
  try {
    if (word === "new") player = null;
    player ??= new Strategy();
    const move = await player.nextMove(RESULTS[word]);
    const legal = Number.isInteger(move?.x) && Number.isInteger(move?.y);
    const shown = String(JSON.stringify(move)).slice(0, 60);
    answer(legal ? `${move.x} ${move.y}` : `error returned ${shown}, not {x, y} in whole numbers`);
  } catch (error) {
    answer(`error crashed with ${describe(error)}`);
  }
}
