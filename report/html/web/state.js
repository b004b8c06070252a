// All that the user has chosen. It is kept in the URL's fragment, and Back undoes one choice.

const DEFAULT_STATE = {
  event: -1, // The one that the page opens on.
  chart: "", // "threads" or "processes"
  thread: -1,
  process: -1, // With its descendants.
  from: 0, // Nanoseconds. Equal ends select all.
  to: 0,
  left: 0, // The part of the timeline that is in view, likewise.
  right: 0,
  waits: "", // Their table: "wakers" or "longest", or else the kinds.
  wait: -1, // Only this kind.
  waker: -1,
  view: "", // "wakers" or "source", in place of the flame graph.
  zoom: "",
  invert: false,
  inlined: true,
  native: true,
  system: false, // The frames of a wait that are in the kernel and the C library.
  search: "",
  regex: false,
  func: -1,
  sort: "", // A column's title, after a "-" for the reverse order.
  width: "",
  wide: false,
  theme: "",
};

/** @returns {State} */
function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  const entries = Object.entries(DEFAULT_STATE).map(([key, usual]) => {
    const text = given.get(key);
    if (text === null) return [key, usual];
    if (typeof usual === "number") return [key, /^\d{1,18}$/.test(text) ? Number(text) : usual];
    return [key, typeof usual === "boolean" ? text === "true" : text];
  });
  return Object.fromEntries(entries);
}

class StateHistory {
  /** @param {() => void} render */
  constructor(render) {
    this.state = readState();
    this.gesture = "";
    this.write(false);
    addEventListener("popstate", () => {
      // Back keeps the theme and the layout. A typed URL has no history.state, and sets its own.
      const { theme, wide } = this.state;
      this.state = { ...readState(), ...(history.state ? { theme, wide } : {}) };
      this.gesture = "";
      this.write(false);
      render();
    });
  }

  /** @type {Update} */
  change(change, gesture = "") {
    const isAppearance = "theme" in change || "wide" in change;
    this.state = { ...this.state, ...change };
    if (this.fragment() === location.hash.slice(1)) return;
    this.write(!isAppearance && (!gesture || gesture !== this.gesture));
    this.gesture = gesture;
  }

  fragment() {
    const chosen = new URLSearchParams();
    for (const [key, value] of Object.entries(this.state))
      if (value !== DEFAULT_STATE[/** @type {keyof State} */ (key)]) chosen.set(key, String(value));
    return String(chosen);
  }

  /** @param {boolean} isStep */
  write(isStep) {
    const url = `${location.href.split("#")[0]}#${this.fragment()}`;
    try {
      history[isStep ? "pushState" : "replaceState"]("visited", "", url);
    } catch {
      // Some browsers throw if it changes too often, as under a held key. The next change catches up.
    }
  }
}
