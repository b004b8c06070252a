// All that the user has chosen, which is kept in the URL's fragment.

const DEFAULT_STATE = {
  event: 0,
  thread: -1,
  from: 0, // Nanoseconds. Equal ends select all.
  to: 0,
  zoom: "",
  invert: false,
  search: "",
  frame: -1,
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

/** @param {State} state @param {boolean} isStep Whether Back should undo it. */
function writeState(state, isStep) {
  const chosen = new URLSearchParams();
  for (const [key, value] of Object.entries(state))
    if (value !== DEFAULT_STATE[/** @type {keyof State} */ (key)]) chosen.set(key, String(value));
  if (String(chosen) === location.hash.slice(1)) return;
  if (isStep) history.pushState(null, "", `#${chosen}`);
  else history.replaceState(null, "", `#${chosen}`);
}
