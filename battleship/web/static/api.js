import { newestOnly } from "./ui.js";

const PATIENCE = 150; // milliseconds to wait for exact odds

/** GET without a body, POST with one. A refusal throws with the server's reason. */
export async function api(path, body) {
  const headers = { "Content-Type": "application/json" };
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : {};
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The server does not answer. Is play.py still running?");
  });
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  const error = new Error(answer.error ?? `The server failed (${response.status}).`);
  throw Object.assign(error, { status: response.status });
}

/**
 * Keeps a board's odds up to date. An exact count can take a second early in a game, so an
 * estimate stands in when it is slow. Call the result with a history, or with null to stop.
 */
export function oddsFeed(show) {
  const [counts, estimates] = [newestOnly(), newestOnly()];
  let wanted = null;
  return (history) => {
    const request = (wanted = history && { history });
    const fetchOdds = async (exact) => {
      if (wanted !== request) return;
      const odds = await api("posterior", { history, exact });
      if (wanted !== request) return;
      if (exact) wanted = null;
      show(odds);
    };
    if (!history) return;
    counts(() => fetchOdds(true));
    setTimeout(() => estimates(() => fetchOdds(false)), PATIENCE);
  };
}

export function describeOdds({ exact, count }) {
  if (!exact) return "Estimate";
  return `Exact: ${count} ${count === "1" ? "layout" : "layouts"}`;
}
