import { newestOnly } from "./ui.js";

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
 * Keeps a board's odds up to date: a quick estimate first, then the exact count, which can take
 * a second early in a game. Call the result with a history, or with null to stop.
 */
export function oddsFeed(show) {
  const [quickly, slowly] = [newestOnly(), newestOnly()];
  let newest = 0;
  return (history, exact = true) => {
    const mine = ++newest;
    const fetchOdds = async (exact) => {
      if (mine !== newest) return null;
      const odds = await api("posterior", { history, exact });
      if (mine === newest) show(odds);
      return odds;
    };
    if (!history) return;
    quickly(async () => {
      const odds = await fetchOdds(false);
      if (exact && odds && !odds.exact) slowly(() => fetchOdds(true));
    });
  };
}

export function describeOdds({ exact, count }) {
  if (!exact) return "Estimate";
  return `Exact: ${count} ${count === "1" ? "layout" : "layouts"}`;
}
