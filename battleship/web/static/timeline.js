// The advisor's positions, back and forth. A position is `{ history, aim }`.

const DEPTH = 100; // positions to keep, which storage has room for on any board

/** Each function gives the whole state that a step would lead to, or null if there is no step. */
export const timeline = {
  start: { history: [], aim: null, past: [], future: [] },

  /** On to a new history, with no aim of the user's own. */
  go({ history, aim, past }, next) {
    return {
      history: next,
      aim: null,
      past: [...past, { history, aim }].slice(-DEPTH),
      future: [],
    };
  },

  undo({ history, aim, past, future }) {
    const last = history.at(-1);
    const shorter = last && { history: history.slice(0, -1), aim: { x: last.x, y: last.y } };
    const earlier = past.at(-1) ?? shorter;
    if (!earlier) return null;
    return { ...earlier, past: past.slice(0, -1), future: [...future, { history, aim }] };
  },

  redo({ history, aim, past, future }) {
    if (!future.length) return null;
    return { ...future.at(-1), past: [...past, { history, aim }], future: future.slice(0, -1) };
  },
};
