// The buttons, the keys that work everywhere, and the two dialogs.

/** @type {Section[]} */
const KEYS = [
  {
    heading: "Anywhere",
    facts: [
      ["/", "Search names and objects"],
      ["i", "Invert the graph"],
      ["e", "Next event"],
      ["s", "Source lines and instructions"],
      ["n", "Native frames, or only those of scripts"],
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
      ["↑ ↓", "Select a thread or a process"],
      ["+ -", "Narrow or widen the range"],
      ["← →", "Move the range"],
      ["Enter", "Magnify the range"],
    ],
  },
];

const VIEWS = { "show-graph": "", "show-wakers": "wakers", "show-source": "source" };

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
  return state.zoom || state.func >= 0
    ? { zoom: "", func: -1 }
    : { ...WHOLE_TIMELINE, ...ALL_WAITS };
}

function pressNextEvent() {
  const next = document.querySelector("#events [aria-pressed=true] + button");
  const button = next || byId("events").firstElementChild;
  if (button instanceof HTMLElement) button.click();
}

/**
 * A key does nothing where its button is not offered.
 * @param {string} id
 */
function pressIfShown(id) {
  if (byId(id).offsetParent) byId(id).click();
}

/** @param {() => State} current @param {Update} update */
function bindControls(current, update) {
  const open = (/** @type {string} */ id) =>
    /** @type {HTMLDialogElement} */ (byId(id)).showModal();
  const actions = {
    "/": () => control("search").select(),
    "?": () => open("help"),
    d: () => update({ theme: isDark(current()) ? "light" : "dark" }),
    e: pressNextEvent,
    f: () => byId(current().view === "source" ? "source" : "flame").focus(),
    i: () => update({ invert: !current().invert, zoom: "" }),
    n: () => pressIfShown("native"),
    r: () => open("facts"),
    s: () => pressIfShown(current().view === "source" ? "show-graph" : "show-source"),
    w: () => update({ wide: !current().wide }),
    Escape: () => update(stepBack(current())),
  };
  byId("show-help").onclick = actions["?"];
  byId("show-facts").onclick = byId("warning").onclick = actions.r;
  byId("theme").onclick = actions.d;
  byId("invert").onclick = actions.i;
  byId("wide").onclick = actions.w;
  byId("reset").onclick = () => update({ zoom: "" });
  byId("inlined").onclick = () => update({ inlined: !current().inlined, zoom: "" });
  byId("native").onclick = () => update({ native: !current().native, zoom: "" });
  byId("system").onclick = () => update({ system: !current().system });
  byId("regex").onclick = () => update({ regex: !current().regex });
  for (const [id, view] of Object.entries(VIEWS)) {
    // A zoom is a path among the waiters or among the wakers, and means nothing for the others.
    const keepsZoom = () => (view === "wakers") === (current().view === "wakers");
    byId(id).onclick = () => update({ view, zoom: keepsZoom() ? current().zoom : "" });
  }
  byId("show-threads").onclick = () => update({ chart: "threads", process: -1 });
  byId("show-processes").onclick = () => update({ chart: "processes", thread: -1 });
  byId("search").oninput = () => update({ search: control("search").value }, "search");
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
  document.body.classList.toggle("is-source", state.view === "source");
  for (const id of /** @type {const} */ ([
    "invert",
    "wide",
    "inlined",
    "native",
    "system",
    "regex",
  ]))
    showPressed(id, state[id]);
  for (const [id, view] of Object.entries(VIEWS)) showPressed(id, view === state.view);
  control("reset").disabled = !state.zoom;
  if (control("search").value !== state.search) control("search").value = state.search;
}
