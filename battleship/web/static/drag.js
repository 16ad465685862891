// Dragging with a mouse, a pen or a finger. A press that stays put is left to become a click.

const SLACK = 6; // pixels

/** Follows the pointer from `press`. `onEnd` is told whether the drag ended with a release. */
export function drag(press, { onStart, onMove, onEnd }) {
  if (press.button !== 0 || !press.isPrimary) return;
  const listening = new AbortController();
  const { signal } = listening;
  let started = false;

  function move(event) {
    if (!event.isPrimary) return;
    if (!started && Math.hypot(event.x - press.x, event.y - press.y) < SLACK) return;
    if (!started) onStart();
    started = true;
    onMove(event);
  }

  function end(event) {
    if (!event.isPrimary) return;
    listening.abort();
    if (!started) return;
    // A drag that ends where it began would also count as a click there.
    const swallow = (click) => click.stopPropagation();
    addEventListener("click", swallow, true);
    setTimeout(() => removeEventListener("click", swallow, true));
    onEnd(event.type === "pointerup");
  }

  addEventListener("pointermove", move, { signal });
  addEventListener("pointerup", end, { signal });
  addEventListener("pointercancel", end, { signal });
}
