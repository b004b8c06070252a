// Joins the parts: every change goes into the state, and the page is drawn from that alone.

/** An error whose message is shown unchanged. */
class PageProblem extends Error {}

/** @returns {PageData} */
function readData() {
  try {
    return JSON.parse(byId("data").textContent || "");
  } catch {
    throw new PageProblem("This file is cut short or damaged. Copy or export it again.");
  }
}

/** @param {PageData} data @param {Update} update */
async function load(data, update) {
  const [functions, steps, callees] = await Promise.all([
    unpackFunctions(data),
    unpackNumbers(data.steps),
    unpackNumbers(data.callees),
  ]);
  const tree = buildTree(functions, steps, callees);
  /** @type {Mode} */
  const mode = await ("diff" in data
    ? loadDiff(data.diff, tree, update)
    : loadProfile(data, data.profile, tree, update));
  return { tree, mode };
}

async function main() {
  if (typeof DecompressionStream === "undefined")
    throw new PageProblem("This browser is too old: it lacks DecompressionStream.");
  const data = readData();
  const { tree, mode } = await load(data, update);
  const flame = new FlameGraph(tree, mode, update);
  const search = new Search(mode.searchable, render);
  const states = new StateHistory(render);
  const rootOf = remembered(rootBox);

  function render() {
    const { state } = states;
    const costs = mode.measure(state);
    const { matches, remark } = search.find(state);
    const root = rootOf(costs, state.invert);
    renderControls(state);
    byId("matched").textContent = [matches && mode.describeMatches(costs, matches), remark]
      .filter(Boolean)
      .join("; ");
    byId("empty").hidden = root.values[0] > 0 || state.view === "source";
    byId("empty").textContent = mode.whyEmpty();
    mode.render(state, matches);
    flame.show(boxAt(root, state.zoom), matches, state);
  }

  /** @type {Update} */
  function update(change, gesture) {
    states.change(change, gesture);
    render();
  }

  showFacts(data);
  byId("legend").append(
    ...mode.legend.map(({ name, colour }) => element("span", "", swatch(colour), name)),
  );
  bindControls(() => states.state, update);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", render);
  byId("problem").hidden = true;
  byId("page").hidden = false;
  render();
  document.body.classList.add("is-ready");
}

byId("problem").textContent = "Loading…";
addEventListener("DOMContentLoaded", () =>
  main().catch((error) => {
    byId("page").hidden = true;
    byId("problem").hidden = false;
    byId("problem").textContent =
      error instanceof PageProblem
        ? error.message
        : `This file is damaged. Copy or export it again. (${error})`;
  }),
);
