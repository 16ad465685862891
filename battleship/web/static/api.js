// Requests to the server, and keeping a board's odds up to date.

import { newestOnly, report, withdraw } from "./actions.js";

// In milliseconds
const SLOW = 5000; // until the page says that it is still waiting
const ESTIMATE_AFTER = 200;
export const HEAT_DEADLINE = 60_000;

/** A `transient` error may not happen again. A lost reply has no `status`. */
function fail(message, status, turn) {
  throw Object.assign(new Error(message), { status, turn, transient: !(status < 500) });
}

async function send(path, body, signal) {
  const lost = () => fail("The server does not answer. Is play.py still running?");
  const headers = { "Content-Type": "application/json" };
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : {};
  const response = await fetch(`api/${path}`, { ...options, signal }).catch(lost);
  const answer = await response.json().catch(() => (response.ok ? lost() : {}));
  if (response.ok) return answer;
  fail(answer.error ?? `The server failed (${response.status}).`, response.status, answer.turn);
}

/**
 * GET without a body, POST with one. Without a `deadline` it waits for as long as a slow player
 * needs, says so, and offers to send the request again.
 */
export async function api(path, body, deadline) {
  if (deadline) return send(path, body, AbortSignal.timeout(deadline));
  const attempt = new AbortController();
  const slow = { message: "Still waiting for the server. A player's first game can take a minute." };
  const timer = setInterval(() => report(slow, () => attempt.abort()), SLOW);
  try {
    return await send(path, body, attempt.signal);
  } catch (error) {
    if (!attempt.signal.aborted) throw error;
  } finally {
    clearInterval(timer);
    withdraw(slow);
  }
  return api(path, body);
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
    const request = (wanted = history && { history });
    if (!history) return show(null, "");
    const fetchOdds = async (exact) => {
      if (wanted !== request) return;
      const query = { rules, history, exact, placer };
      const odds = await api("posterior", query, HEAT_DEADLINE).catch((error) => error);
      if (wanted !== request) return;
      if (odds instanceof Error) return request.shown || show(null, `No odds. ${odds.message}`);
      request.shown = true;
      if (exact) wanted = null;
      show(odds.percent, describeOdds(odds));
    };
    board.expireHeat(() => show(null, "Counting…"));
    counts(() => fetchOdds(true));
    setTimeout(() => estimates(() => fetchOdds(false)), ESTIMATE_AFTER);
  };
}
