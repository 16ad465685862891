// Requests to the server, and keeping a board's odds up to date.

import { newestOnly, reportWait } from "./actions.js";

// In milliseconds
const SLOW = 3000; // until the page says that it is still waiting
const RETRY = 1500; // between attempts to reach the server
const ESTIMATE_AFTER = 200;
const LOST = "The server does not answer. Is play.py still running?";
const WAITING =
  "Still waiting for the server. A player's first game can take a minute. Is play.py running?";
const overdue = new Set(); // the requests that the message about waiting stands for

/** A `transient` error may not happen again. A lost reply has no `status`. */
function fail(message, status, turn) {
  throw Object.assign(new Error(message), { status, turn, transient: !(status < 500) });
}

async function send(path, body, signal) {
  const lost = () => fail(LOST);
  const headers = { "Content-Type": "application/json" };
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : {};
  const response = await fetch(`api/${path}`, { ...options, signal }).catch(lost);
  const answer = await response.json().catch(() => (response.ok ? lost() : {}));
  if (response.ok) return answer;
  fail(answer.error ?? `The server failed (${response.status}).`, response.status, answer.turn);
}

/** One message stands, unchanged, from the first overdue request until the last is answered. */
function markOverdue(request, message) {
  if (!overdue.size) reportWait(message, () => overdue.forEach((each) => each.attempt.abort()));
  overdue.add(request);
}

/**
 * GET without a body, POST with one. It waits for as long as the server needs, says so, and sends
 * a lost request again. With `once`, a lost request fails instead. With `slow`, a wait is expected
 * and gets no message.
 */
export async function api(path, body, { once = false, slow = false } = {}) {
  const request = { attempt: null };
  const timer = slow ? null : setTimeout(() => markOverdue(request, WAITING), SLOW);
  try {
    for (;;) {
      request.attempt = new AbortController();
      try {
        return await send(path, body, request.attempt.signal);
      } catch (error) {
        if (error.status || once) throw error;
      }
      if (!request.attempt.signal.aborted) {
        markOverdue(request, LOST);
        await new Promise((resume) => setTimeout(resume, RETRY));
      }
    }
  } finally {
    clearTimeout(timer);
    if (overdue.delete(request) && !overdue.size) reportWait(null);
  }
}

function describeOdds({ exact, count, error }) {
  if (!exact) return error < 100 ? `Estimate, within ${error.toFixed(1)} points` : "Rough estimate";
  return `Exact: ${count} ${count === "1" ? "layout" : "layouts"}`;
}

/**
 * Keeps the odds on `board` up to date, and says in `note` what they are. An exact count can take
 * a second early in a game, so an estimate stands in when it is slow. Call the result with a
 * history and any placer to assume, or with null for no odds.
 */
export function oddsFeed(rules, board, note, onOdds) {
  const [counts, estimates] = [newestOnly(), newestOnly()];
  let wanted = null;
  const show = (percent, text) => {
    board.draw({ heat: percent });
    note.textContent = text;
    onOdds?.(percent);
  };
  return (history, placer) => {
    const request = history && { shown: false };
    wanted = request;
    if (!request) return show(null, "");
    const fetchOdds = async (exact) => {
      if (wanted !== request) return;
      const query = { rules, history, exact, placer };
      const odds = await api("posterior", query, { slow: exact }).catch((error) => error);
      if (wanted !== request) return;
      if (odds instanceof Error) {
        if (!request.shown) show(null, `No odds. ${odds.message}`);
        return;
      }
      request.shown = true;
      if (exact) wanted = null;
      show(odds.percent, describeOdds(odds));
    };
    board.expireHeat(() => show(null, "Counting…"));
    counts(() => fetchOdds(true));
    setTimeout(() => estimates(() => fetchOdds(false)), ESTIMATE_AFTER);
  };
}
