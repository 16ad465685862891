import { newestOnly, report } from "./ui.js";

const PATIENCE = 300; // milliseconds to wait for exact odds

function lost() {
  throw new Error("The server does not answer. Is play.py still running?");
}

/** GET without a body, POST with one. A refusal throws with a `status`; a lost reply has none. */
export async function api(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : {};
  const response = await fetch(`api/${path}`, { ...options, signal }).catch(lost);
  const answer = await response.json().catch(() => (response.ok ? lost() : {}));
  if (response.ok) return answer;
  const error = new Error(answer.error ?? `The server failed (${response.status}).`);
  throw Object.assign(error, { status: response.status });
}

/**
 * Keeps a board's odds up to date. An exact count can take a second early in a game, so an
 * estimate stands in when it is slow. Call the result with a history and any placer to assume,
 * or with null to stop.
 */
export function oddsFeed(rules, show) {
  const [counts, estimates] = [newestOnly(), newestOnly()];
  let wanted = null;
  return (history, placer) => {
    const request = (wanted = history && { history });
    const fetchOdds = async (exact) => {
      if (wanted !== request) return;
      const odds = await api("posterior", { rules, history, exact, placer }).catch((error) => {
        if (wanted === request) report(error);
      });
      if (!odds || wanted !== request) return;
      if (exact) wanted = null;
      show(odds);
    };
    if (!history) return;
    counts(() => fetchOdds(true));
    setTimeout(() => estimates(() => fetchOdds(false)), PATIENCE);
  };
}

export function describeOdds({ exact, count, error }) {
  if (!exact) return error < 100 ? `Estimate, within ${error.toFixed(1)} points` : "Rough estimate";
  return `Exact: ${count} ${count === "1" ? "layout" : "layouts"}`;
}
