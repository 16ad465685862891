// What the Advisor knows, and how each action changes it. Every function here is pure.
//
// A result goes to `shown(state)`, the cell on show, and only the user puts another cell in its
// place. So each action of the user's takes effect at once, and waits for no request. The server's
// answers, `accept` and `refuse`, may fill an empty place or leave one, and never swap the cell.

import { cellName, namesShips, sameCell } from "./ui.js";

const DEPTH = 100; // steps that Undo keeps, which storage has room for on any board

export const START = {
  history: [], // the shots that the server has accepted
  draft: null, // the shots as the user has changed them, until the server accepts them
  answered: false, // the server has had its say on the listed shots
  misfit: false, // no layout fits the draft, so it waits for more corrections
  cell: null, // where the next result goes
  refused: [], // cells that were fired at, and whose result is still to be recorded
  advised: null, // the advice for the listed shots, once it has come
  won: false,
  ship: null, // the one that the next result names
  // The shot that is open for correction, as `{ index, cell, ship, movable, sent }`. While its
  // correction is with the server it is `sent`, so that a refusal can open it again.
  entry: null,
  notice: null, // `{ text, blamed }`: why something was not done, and the number of a shot at fault
  past: [], // positions for Undo
  future: [], // and for Redo
};

const cellOf = ({ x, y }) => ({ x, y });
const indexAt = (shots, cell) => shots.findIndex((shot) => sameCell(shot, cell));
const sameShot = (a, b) => sameCell(a, b) && a.result === b.result && a.sunk === b.sunk;
const startsWith = (shots, head) =>
  head.length <= shots.length && head.every((shot, index) => sameShot(shot, shots[index]));
const sameShots = (one, other) => one.length === other.length && startsWith(one, other);

/** The shots in the list and on the board. */
export const listed = (state) => state.draft ?? state.history;

export const openEntry = ({ entry }) => (entry && !entry.sent ? entry : null);

const isFree = (state, cell) => Boolean(cell) && indexAt(listed(state), cell) < 0;

/** The cell that a result would go to, or null if none can be entered. */
export function shown(state) {
  if (state.entry) return openEntry(state)?.cell ?? null;
  return !state.misfit && isFree(state, state.cell) ? state.cell : null;
}

/** The advice, where the user could take it in place of the cell on show. */
export function offer(state) {
  if (state.entry || state.misfit || sameCell(state.advised, shown(state))) return null;
  return state.advised;
}

/** Whether the cell on show is one whose result was refused. */
export const wasRefused = (state) => !state.entry && indexAt(state.refused, shown(state)) >= 0;

/** Whether the draft only adds results to the history. */
const onlyAdds = ({ draft, history }) =>
  draft?.length > history.length && startsWith(draft, history);

const tell = (state, text, blamed = null) => ({ ...state, notice: { text, blamed } });

/** Once the cell has a result, a refused one takes its place. Else the place awaits the advice. */
function moveOn(state) {
  const free = [state.cell, ...state.refused].find((cell) => isFree(state, cell));
  return { ...state, cell: free ?? null };
}

/** A change to the listed shots, which makes all that the server has said about them void. */
function change(state, changes) {
  return { ...rethink(state), misfit: false, won: false, entry: null, notice: null, ...changes };
}

// The user's actions

/** Open a shot for correction. If it is `movable`, the next pick names its new cell. */
export function open(state, index, movable) {
  const shot = listed(state)[index];
  const entry = { index, cell: cellOf(shot), ship: shot.sunk, movable, sent: false };
  return { ...state, entry, notice: null };
}

/** A pick on the board. A fired cell is easily hit by a slip, so it opens as not movable. */
export function pick(state, cell) {
  const entry = openEntry(state);
  if (entry?.movable) {
    const moved = { ...state, entry: { ...entry, cell }, notice: null };
    return refuseTaken(moved) ?? moved;
  }
  const index = indexAt(listed(state), cell);
  if (index >= 0) return open(state, index, false);
  const closed = { ...state, entry: null, notice: null };
  if (state.won) return closed;
  if (!state.misfit) return { ...closed, cell };
  return tell({ ...closed, cell }, `${cellName(cell)} is next, once the shots fit or you cancel.`);
}

/** The state with a notice if the open shot would land on another one, or else null. */
function refuseTaken(state) {
  const { index, cell } = state.entry;
  const taken = indexAt(listed(state), cell);
  if (taken < 0 || taken === index) return null;
  const cure = "Pick a free cell, or correct that shot first by picking it in the list.";
  return tell(state, `${cellName(cell)} is taken by shot ${taken + 1}. ${cure}`, taken + 1);
}

/** Take the advice on offer. If the cell on show was refused, it was not fired at after all. */
export function follow(state) {
  if (!offer(state)) return state;
  const refused = state.refused.filter((cell) => !sameCell(cell, state.cell));
  return { ...state, cell: state.advised, refused, notice: null };
}

export function chooseShip(state, ship) {
  const entry = openEntry(state);
  return entry ? { ...state, entry: { ...entry, ship } } : { ...state, ship };
}

/** Another advisor or other habits were chosen, so the advice no longer holds. The cell does. */
export const rethink = (state) => ({ ...state, answered: false, advised: null });

/** Whether the user has yet to say which ship this result names. */
export function lacksShip(state, result, rules) {
  return namesShip(result, rules) && (openEntry(state) ?? state).ship === null;
}

function namesShip(result, rules) {
  return result === "sink" ? namesShips(rules) : result === "hit" && rules.sinks === "hits";
}

/** Give the cell on show a result: "miss", "hit" or "sink". */
export function answer(state, result, rules) {
  const [cell, entry] = [shown(state), openEntry(state)];
  if (!cell) return state;
  if (lacksShip(state, result, rules)) {
    return tell(state, "Choose the ship first, then enter the result again.");
  }
  const shot = { ...cell, result, sunk: namesShip(result, rules) ? (entry ?? state).ship : null };
  if (entry) return refuseTaken(state) ?? correct(state, shot);
  const ship = result === "sink" ? null : state.ship;
  return change(state, { draft: [...listed(state), shot], cell: null, ship });
}

function correct(state, shot) {
  const { entry } = state;
  // After a ship is renamed, the one chosen for the next result is in doubt.
  const renamed = shot.sunk !== listed(state)[entry.index].sunk;
  return change(state, {
    draft: listed(state).with(entry.index, shot),
    entry: { ...entry, movable: false, sent: true },
    ship: renamed ? null : state.ship,
  });
}

/** Remove the open shot. */
export function remove(state) {
  const entry = openEntry(state);
  return entry ? change(state, { draft: listed(state).toSpliced(entry.index, 1) }) : state;
}

/** Close the open shot, and drop the corrections that don't fit. */
export function cancel(state) {
  if (state.misfit) return moveOn(change(state, { draft: null }));
  return { ...state, entry: null, notice: null };
}

export const canUndo = (state) => Boolean(state.draft || state.past.length || state.history.length);
export const canRedo = (state) => !state.draft && state.future.length > 0;
export const canRestart = (state) => listed(state).length + state.refused.length > 0;

export function undo(state) {
  const { draft, history, past, future } = state;
  if (onlyAdds(state)) {
    const shorter = draft.length > history.length + 1 ? draft.slice(0, -1) : null;
    return change(state, { draft: shorter, cell: cellOf(draft.at(-1)) });
  }
  if (draft) return moveOn(change(state, { draft: null }));
  if (!canUndo(state)) return state;
  const there = past.at(-1) ?? before(history, history.length - 1); // beyond DEPTH
  const here = position(state, there.step);
  return { ...goTo(state, there), past: past.slice(0, -1), future: [...future, here] };
}

export function redo(state) {
  if (!canRedo(state)) return state;
  const there = state.future.at(-1);
  const past = [...state.past, position(state, there.step)];
  return { ...goTo(state, there), past, future: state.future.slice(0, -1) };
}

export function restart(state) {
  if (!canRestart(state)) return state;
  return { ...START, past: [...state.past, position(state, "restart")].slice(-DEPTH) };
}

/** What Undo or Redo comes back to. `step` is the kind of step that led on from it. */
function position({ history, draft, cell, refused }, step) {
  return { history, draft, cell, refused, step };
}

/** The position in which a shot's result was entered. */
function before(shots, index) {
  return position({ ...START, history: shots.slice(0, index), cell: cellOf(shots[index]) }, "result");
}

/** A correction is no reason to change the cell, and only another game has other refused cells. */
function goTo(state, there) {
  const cell = there.step === "correction" ? state.cell : there.cell;
  const refused = there.step === "restart" ? there.refused : state.refused;
  return moveOn(change(state, { history: there.history, draft: there.draft, cell, refused }));
}

// The server's answers. Each names the `shots` that it is about, as the user may have gone on.

/** The shots fit. `advised` is the cell to fire at next, or null if every ship is sunk. */
export function accept(state, shots, advised) {
  if (!sameShots(shots, listed(state))) return state;
  const refused = state.refused.filter((cell) => isFree(state, cell));
  const entry = openEntry(state);
  const next = moveOn({ ...keepDraft(state), answered: true, misfit: false, refused, entry });
  if (!advised) return { ...next, won: true, advised: null, cell: null };
  return { ...next, advised, cell: next.cell ?? advised };
}

/** Make the draft the history, with a step for Undo for each result, or one for the corrections. */
function keepDraft(state) {
  const { draft, history } = state;
  if (!draft || sameShots(draft, history)) return { ...state, draft: null };
  const steps = onlyAdds(state)
    ? draft.map((_, index) => before(draft, index)).slice(history.length)
    : [position({ ...state, draft: null }, "correction")];
  const past = [...state.past, ...steps].slice(-DEPTH);
  return { ...state, history: draft, draft: null, past, future: [] };
}

/** No layout fits the shots, from the one with the number `blamed` on. */
export function refuse(state, shots, reason, blamed) {
  if (!sameShots(shots, listed(state))) return state;
  const { draft, history, entry } = state;
  const told = { ...state, answered: true };
  if (!draft) return tell(told, `${reason} Pick a wrong shot to correct it.`, blamed);
  if (entry || state.misfit || !onlyAdds(state)) {
    const held = { ...told, misfit: true, entry: entry && { ...entry, sent: false } };
    const cure = "Correct any other wrong shot too, or cancel.";
    return tell(held, `${reason} Nothing was recorded yet. ${cure}`, blamed);
  }
  // A new result is taken back. Its cell was fired at all the same, so that waits for another.
  const index = blamed > history.length ? blamed - 1 : draft.length - 1;
  const [cell, rest] = [cellOf(draft[index]), draft.toSpliced(index, 1)];
  const next = change(state, {
    draft: rest.length > history.length ? rest : null,
    refused: [...state.refused.filter((other) => !sameCell(other, cell)), cell],
    cell: shown(state) ?? cell,
    ship: state.ship ?? draft[index].sunk,
  });
  const cure = "If an earlier result was wrong, pick it to correct it.";
  return tell(moveOn(next), `${reason} Nothing was recorded. ${cure}`);
}
