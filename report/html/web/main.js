// Joins the parts: every change goes into the state, and the page is drawn from that alone.

/** @param {PageData} data @param {CallTree} tree @param {Update} update @returns {Promise<Mode>} */
async function loadMode(data, tree, update) {
  const { diff, events = [] } = data;
  if (!diff)
    return new ProfileMode(data, tree, await Promise.all(events.map(unpackSamples)), update);
  return new DiffMode(
    diff,
    tree,
    await Promise.all([diff.before.costs, diff.after.costs].map(unpack)),
    update,
  );
}

/**
 * A flag for each frame, or null without a search.
 * @param {Frame[]} frames
 * @param {string} search
 */
function findMatches(frames, search) {
  if (!search) return null;
  const isMatch = matcherOf(search);
  return Uint8Array.from(frames, ({ name, object }) => Number(isMatch(name) || object === search));
}

async function main() {
  /** @type {PageData} */
  const data = JSON.parse(byId("data").textContent || "");
  const tree = new CallTree(data.frames, await unpack(data.nodes));
  const mode = await loadMode(data, tree, update);
  const flame = new FlameGraph(tree, mode, update);
  const rootOf = remembered(rootBox);
  const matchesOf = remembered(findMatches);
  let state = readState();

  function render() {
    const measures = mode.measure(state);
    const root = rootOf(tree, measures, state.invert);
    const matches = matchesOf(data.frames, state.search);
    renderControls(state);
    mode.render(state, matches);
    flame.show(boxAt(root, state.zoom), matches, state.frame);
    byId("matched").textContent = matches
      ? `${shareText(tree.matchedWeight(measures[0], matches), root.values[0])} matched`
      : "";
  }

  /** @param {Partial<State>} change */
  function update(change) {
    state = { ...state, ...change };
    render();
    writeState(state, "zoom" in change);
  }

  showFacts(data);
  byId("legend").append(
    ...mode.legend.map(({ name, colour }) => element("span", "", swatch(colour), name)),
  );
  bindControls(() => state, update);
  addEventListener("hashchange", () => {
    state = readState();
    render();
  });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", render);
  render();
  document.body.classList.add("is-ready");
}

main().catch((error) => {
  byId("summary").textContent = `This page is damaged, or the browser is too old: ${error}`;
});
