// The buttons, the keys that work everywhere, and the two dialogs.

/** @type {Section[]} */
const KEYS = [
  {
    heading: "Anywhere",
    facts: [
      ["/", "Search names and objects"],
      ["i", "Invert the graph"],
      ["e", "Next event"],
      ["w", "Wide graph"],
      ["r", "Facts and warnings"],
      ["d", "Dark or light"],
      ["Escape", "Undo the search, the zoom, then the selection"],
      ["Tab", "Next part of the page"],
    ],
  },
  {
    heading: "Flame graph and tables",
    facts: [
      ["f", "Go to the graph"],
      ["Arrows", "Move"],
      ["Enter", "Zoom in, or show callers and callees"],
    ],
  },
  {
    heading: "Timeline",
    facts: [
      ["↑ ↓", "Select a thread"],
      ["+ -", "Narrow or widen the range"],
      ["← →", "Move the range"],
    ],
  },
];

const WHOLE_TIMELINE = { thread: -1, from: 0, to: 0 };

/** @param {Section} section */
function sectionOf({ heading, facts }) {
  const items = facts.flatMap(([label, text]) => [
    element("dt", "", label),
    element("dd", "", text),
  ]);
  return element("section", "", element("h3", "", heading), element("dl", "", ...items));
}

/** @param {PageData} data */
function showFacts({ title, sections, warnings }) {
  document.title = `${title} – hwprof`;
  byId("title").textContent = title;
  byId("sections").append(...sections.map(sectionOf));
  byId("keys").append(...KEYS.map(sectionOf));
  byId("warnings").append(...warnings.map((warning) => element("li", "", warning)));
  byId("warning").hidden = !warnings.length;
  byId("warning").append(
    element("b", "", `${counted(warnings.length, "note")}: `),
    warnings.join(" · "),
  );
}

/** @param {State} state */
function isDark({ theme }) {
  return theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
}

/** @param {State} state @returns {Partial<State>} */
function stepBack(state) {
  if (state.search) return { search: "" };
  return state.zoom || state.frame >= 0 ? { zoom: "", frame: -1 } : WHOLE_TIMELINE;
}

/** @param {() => State} current @param {Update} update */
function bindControls(current, update) {
  const open = (/** @type {string} */ id) =>
    /** @type {HTMLDialogElement} */ (byId(id)).showModal();
  const actions = {
    "/": () => control("search").select(),
    "?": () => open("help"),
    d: () => update({ theme: isDark(current()) ? "light" : "dark" }),
    e: () => update({ event: (current().event + 1) % (byId("event").childElementCount || 1) }),
    f: () => byId("flame").focus(),
    i: () => update({ invert: !current().invert, zoom: "" }),
    r: () => open("facts"),
    w: () => update({ wide: !current().wide }),
    Escape: () => update(stepBack(current())),
  };
  byId("show-help").onclick = actions["?"];
  byId("show-facts").onclick = byId("warning").onclick = actions.r;
  byId("theme").onclick = actions.d;
  byId("invert").onclick = actions.i;
  byId("wide").onclick = actions.w;
  byId("reset").onclick = () => update({ zoom: "" });
  byId("clear-range").onclick = () => update(WHOLE_TIMELINE);
  byId("search").oninput = () => update({ search: control("search").value });
  byId("event").onchange = () => update({ event: Number(control("event").value) });
  byId("width").onchange = () => update({ width: control("width").value });

  const leaveSearch = () => {
    update({ search: "" });
    actions.f();
  };
  addEventListener("keydown", (event) => {
    if (event.target === byId("search")) actOnKey(event, { Enter: actions.f, Escape: leaveSearch });
    else if (!document.querySelector("dialog[open]")) actOnKey(event, actions);
  });
}

/** @param {State} state */
function renderControls(state) {
  document.documentElement.dataset.theme = isDark(state) ? "dark" : "light";
  document.body.classList.toggle("is-wide", state.wide);
  byId("invert").setAttribute("aria-pressed", String(state.invert));
  byId("wide").setAttribute("aria-pressed", String(state.wide));
  control("reset").disabled = !state.zoom;
  if (control("search").value !== state.search) control("search").value = state.search;
}
