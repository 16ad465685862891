// Seeded random sessions of the Advisor's state. test_advisor_state.py runs this beside the page's
// modules, with the name of one check.

import assert from "node:assert/strict";
import * as game from "./advisor_state.js";

const RULES = { sinks: "anonymous" };
const CELLS = [0, 1, 2].flatMap((x) => [0, 1, 2].map((y) => ({ x, y })));
const [SESSIONS, ACTIONS] = [400, 120];
const name = (cell) => cell && `${cell.x}${cell.y}`;
const spell = (shots) => shots.map((shot) => `${name(shot)} ${shot.result}`);
const at = (shots, cell) => shots.findIndex((shot) => name(shot) === name(cell));

function generator(seed) {
  return (choices) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return choices[Math.floor((seed / 2 ** 32) * choices.length)];
  };
}

/** A toy server. A sink needs an earlier hit, two sinks win, and any change brings other advice. */
function judge(shots, advisor) {
  const results = shots.map((shot) => shot.result);
  const blamed = results.findIndex((r, i) => r === "sink" && !results.slice(0, i).includes("hit")) + 1;
  const free = CELLS.filter((cell) => at(shots, cell) < 0);
  const won = results.filter((result) => result === "sink").length >= 2 || !free.length;
  const mix = spell(shots).join().length + 5 * advisor;
  return { shots, blamed, advised: won ? null : free[mix % free.length] };
}

function deliver(state, { shots, blamed, advised }) {
  return blamed ? game.refuse(state, shots, "No.", blamed) : game.accept(state, shots, advised);
}

/** What a person expects of the page, with a server that answers at once. */
class Model {
  shots = [];
  cell = null;
  refused = [];
  entry = null;
  fitting = null; // the shots before the corrections that don't fit
  advisor = 0;
  past = [];
  future = [];

  get shown() {
    return this.entry?.cell ?? (this.fitting ? null : this.cell);
  }

  settle() {
    if (this.fitting) return;
    const { advised } = judge(this.shots, this.advisor);
    const free = (cell) => cell && at(this.shots, cell) < 0;
    this.refused = this.refused.filter(free);
    this.cell = advised && ([this.cell, ...this.refused].find(free) ?? advised);
  }

  here(step, shots = this.shots) {
    return { step, shots, cell: this.cell, refused: this.refused };
  }

  step(kind, shots) {
    this.past.push(this.here(kind, this.fitting ?? this.shots));
    Object.assign(this, { shots, fitting: null, entry: null, future: [] });
  }

  open(index, movable) {
    this.entry = { index, cell: this.shots[index], movable };
  }

  pick(cell) {
    if (this.entry?.movable) this.entry.cell = cell;
    else if (at(this.shots, cell) >= 0) this.open(at(this.shots, cell), false);
    else Object.assign(this, { cell, entry: null });
  }

  answer(result) {
    const { entry, shown } = this;
    if (!shown) return;
    const shot = { x: shown.x, y: shown.y, result };
    if (!entry) {
      const shots = [...this.shots, shot];
      if (!judge(shots, 0).blamed) return this.step("result", shots);
      this.refused = [...this.refused.filter((cell) => name(cell) !== name(shot)), shown];
    } else if ([-1, entry.index].includes(at(this.shots, shot))) {
      entry.movable = false;
      this.correct(this.shots.with(entry.index, shot));
    }
  }

  remove() {
    if (!this.entry) return;
    const shots = this.shots.toSpliced(this.entry.index, 1);
    this.entry = null;
    this.correct(shots);
  }

  correct(shots) {
    const old = this.fitting ?? this.shots;
    if (judge(shots, 0).blamed) Object.assign(this, { shots, fitting: old });
    else if (`${spell(shots)}` === `${spell(old)}`) this.cancel();
    else this.step("correction", shots);
  }

  cancel() {
    Object.assign(this, { shots: this.fitting ?? this.shots, fitting: null, entry: null });
  }

  follow() {
    const { advised } = judge(this.shots, this.advisor);
    if (this.entry || this.fitting || name(advised) === name(this.cell)) return;
    this.refused = this.refused.filter((cell) => name(cell) !== name(this.cell));
    this.cell = advised;
  }

  rethink() {
    this.advisor += 1;
  }

  restart() {
    if (!this.shots.length && !this.refused.length) return;
    this.step("restart", []);
    Object.assign(this, { cell: null, refused: [] });
  }

  travel(from, to) {
    const there = from.pop();
    if (!there) return;
    to.push(this.here(there.step));
    Object.assign(this, { shots: there.shots, entry: null });
    if (there.step !== "correction") this.cell = there.cell;
    if (there.step === "restart") this.refused = there.refused;
  }

  undo() {
    if (this.fitting) this.cancel();
    else this.travel(this.past, this.future);
  }

  redo() {
    if (!this.fitting) this.travel(this.future, this.past);
  }
}

/** The name and the arguments of something that a person might do. */
function anyAction(choose, shots) {
  const others = ["undo", "undo", "redo", "cancel", "remove", "follow", "rethink", "restart"];
  const kind = choose(["answer", "answer", "answer", "pick", "pick", "open", "other", "other"]);
  if (kind === "answer") return [kind, choose(["miss", "miss", "hit", "sink"]), RULES];
  if (kind === "open" && shots.length) return [kind, choose([...shots.keys()]), true];
  return kind === "other" ? [choose(others)] : ["pick", choose(CELLS)];
}

const reloaded = (state) => JSON.parse(JSON.stringify(state));

/** With prompt answers, the shots and the cell on show are the model's after every action. */
function prompt(choose, log, count) {
  const model = new Model();
  let state = game.START;
  for (let turn = 0; turn < ACTIONS; turn++) {
    while (!state.answered) state = deliver(state, judge(game.listed(state), model.advisor));
    model.settle();
    assert.deepEqual(spell(game.listed(state)), spell(model.shots));
    assert.equal(name(game.shown(state)), name(model.shown));
    if (state.misfit) count("misfit");
    if (state.won) count("won");
    if (game.wasRefused(state)) count("refused");
    const [action, ...details] = anyAction(choose, model.shots);
    if (action === "restart" && model.fitting) continue; // the model keeps no draft for Undo
    log.push([action, ...details]);
    state = reloaded(game[action](state, ...details));
    model[action](...details);
  }
}

/** Answers come late and out of order. None swaps the cell, and none loses a result silently. */
function late(choose, log, count) {
  let state = game.START;
  const replies = [];
  for (let turn = 0; turn < ACTIONS; turn++) {
    const [cell, shots, entry] = [game.shown(state), game.listed(state), game.openEntry(state)];
    if (!state.answered) replies.push(judge(shots, turn));
    if (replies.length && choose([true, false])) {
      const [reply] = replies.splice(choose([0, replies.length - 1, replies.length - 1]), 1);
      log.push(reply);
      state = deliver(state, reply);
      if (cell && game.shown(state)) assert.equal(name(game.shown(state)), name(cell));
      if (`${spell(game.listed(state))}` === `${spell(shots)}`) continue;
      count("taken back");
      assert.deepEqual(spell(game.listed(state)), spell(shots.toSpliced(reply.blamed - 1, 1)));
      assert.ok(state.notice && at(state.refused, shots[reply.blamed - 1]) >= 0);
      continue;
    }
    const [action, ...details] = anyAction(choose, shots);
    log.push([action, ...details]);
    const waiting = !state.answered;
    state = reloaded(game[action](state, ...details));
    if (action === "rethink") assert.equal(name(game.shown(state)), name(cell));
    if (action === "answer") {
      const index = entry?.index ?? shots.length;
      const recorded = cell && [-1, index].includes(at(shots, cell));
      const expected = recorded ? shots.toSpliced(index, 1, { ...cell, result: details[0] }) : shots;
      assert.deepEqual(spell(game.listed(state)), spell(expected));
      if (cell && !recorded) assert.match(state.notice.text, /is taken/);
      if (recorded && waiting) count("entered while waiting");
    }
    assert.equal(new Set(game.listed(state).map(name)).size, game.listed(state).length);
    assert.equal(judge(state.history, 0).blamed, 0);
  }
}

const check = { prompt, late }[process.argv[2]];
const counts = {};
for (let seed = 1; seed <= SESSIONS; seed++) {
  const log = [];
  try {
    check(generator(seed * 7919), log, (kind) => (counts[kind] = (counts[kind] ?? 0) + 1));
  } catch (error) {
    console.error(`Seed ${seed} ended with`, JSON.stringify(log.slice(-14)));
    throw error;
  }
}
console.log(JSON.stringify(counts));
