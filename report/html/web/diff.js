// The page of a diff: boxes as wide as their cost, coloured by its change, beside the verdicts.

const UNCHANGED = [232, 233, 235];
const COSTLIER = [255, 140, 40];
const CHEAPER = [86, 170, 245];

/** @param {number} change From -1 for code that is gone to 1 for code that is new. */
function changeColour(change) {
  const far = change > 0 ? COSTLIER : CHEAPER;
  const parts = UNCHANGED.map((near, i) => Math.round(near + (far[i] - near) * Math.abs(change)));
  return `rgb(${parts.join()})`;
}

/** @typedef {{before: number, after: number, change: number, verdict?: string}} Compared */
/** @typedef {DiffRow & {func: number, item: number}} ListedRow `item` indexes `searchable`. */

/** @param {DiffData} diff @param {CallTree} tree @param {Update} update */
async function loadDiff(diff, tree, update) {
  const [before, after] = await Promise.all(
    [diff.before, diff.after].map(async ({ costs, runs }) =>
      (await unpackNumbers(costs)).map((sum) => sum / runs),
    ),
  );
  return new DiffMode(diff, tree, before, after, update);
}

/**
 * Gives each row its function, if its keys name exactly one.
 * @param {DiffData} diff
 * @param {Func[]} functions
 * @returns {ListedRow[]}
 */
function listRows({ keys, rows }, functions) {
  const [object, name] = ["dso", "sym"].map((key) => keys.indexOf(key));
  /** @type {Map<string, number[]>} */
  const byName = new Map();
  functions.forEach((func, id) => groupIn(byName, func.name).push(id));
  return rows.map((row, i) => {
    const found = (byName.get(row.texts[name]) || []).filter(
      (id) => object < 0 || functions[id].object === row.texts[object],
    );
    const func = found.length === 1 ? found[0] : -1;
    return { ...row, func, item: func < 0 ? functions.length + i : func };
  });
}

/** @implements {Mode} */
class DiffMode {
  /**
   * @param {DiffData} diff
   * @param {CallTree} tree
   * @param {Float64Array} before
   * @param {Float64Array} after
   * @param {Update} update
   */
  constructor(diff, tree, before, after, update) {
    const { functions } = tree;
    this.diff = diff;
    this.functions = functions;
    this.state = DEFAULT_STATE;
    this.costsOf = remembered((/** @type {string} */ side) => {
      // Each stack takes the room of its costlier side, so that what vanished is still there to see.
      const larger = () => before.map((cost, node) => Math.max(cost, after[node]));
      const widths = side === "before" ? before : side === "after" ? after : larger();
      return new Costs(tree, [widths, before, after]);
    });
    this.legend = [
      {
        name: "gone",
        colour: `repeating-linear-gradient(110deg, ${changeColour(-1)} 0 2px, #fff 2px 3px)`,
      },
      { name: "less", colour: changeColour(-0.7) },
      { name: "same", colour: changeColour(0) },
      { name: "more", colour: changeColour(0.7) },
    ];

    const rows = listRows(diff, functions);
    this.searchable = [
      ...functions,
      ...rows.map(({ texts }) => ({ names: texts, brief: "", object: "" })),
    ];
    this.rowsOf = remembered((/** @type {Uint8Array | null} */ matches) =>
      rows.filter(({ item }) => !matches || matches[item]),
    );
    this.columns = this.rowColumns();
    this.table = new Table(
      "functions",
      (/** @type {ListedRow} */ { func }) => update({ func: func === this.state.func ? -1 : func }),
      (sort) => update({ sort }),
    );
    this.details = new Details(functions, (title) => this.neighbourColumns(title), update);
    document.body.classList.add("is-diff");
    this.summarize();
  }

  summarize() {
    const { event, unit, total, before, after } = this.diff;
    byId("summary").replaceChildren(
      `${event} per run: ${costText(total.before, unit)} → ${costText(total.after, unit)}, `,
      element(
        "span",
        total.verdict,
        `${changeText(total.change, unit)} ±${costText(total.margin, unit)}, ${total.verdict}`,
      ),
      ` (${counted(before.runs, "run")} before, ${after.runs} after)`,
    );
  }

  /** @template Row @param {(row: Row) => Compared} of @returns {Column<Row>[]} */
  costColumns(of) {
    const { unit } = this.diff;
    /** @type {(title: string, key: (row: Row) => number) => Column<Row>} */
    const cost = (title, key) =>
      textColumn(title, "number", key, (row) => costText(key(row), unit));
    return [
      cost("Before", (row) => of(row).before),
      cost("After", (row) => of(row).after),
      {
        title: "Change",
        style: "number",
        key: (row) => of(row).change,
        fill: (cell, row) => {
          cell.append(element("span", of(row).verdict || "", changeText(of(row).change, unit)));
        },
      },
    ];
  }

  /**
   * The function, and after it the row's other keys.
   * @param {ListedRow} row
   */
  nameOfRow({ func, texts }) {
    const own = func < 0 ? texts.length - 1 : this.diff.keys.indexOf("sym");
    const shown = this.functions[func] || {
      ...ALL,
      name: texts[own],
      brief: briefName(texts[own]),
    };
    const name = nameElement({ ...shown, colour: "" });
    name.append(element("span", "others", ` ${texts.filter((_, i) => i !== own).join(" ")}`));
    return name;
  }

  /** @returns {Column<ListedRow>[]} */
  rowColumns() {
    const { unit } = this.diff;
    return [
      {
        title: "Name",
        style: "stretch",
        key: (row) => [...row.texts].reverse().join(" "),
        fill: (cell, row) => cell.append(this.nameOfRow(row)),
      },
      ...this.costColumns((/** @type {ListedRow} */ row) => row),
      textColumn(
        "Interval",
        "number hint",
        (row) => row.margin,
        (row) => `±${costText(row.margin, unit)}`,
      ),
      {
        title: "Verdict",
        style: "",
        key: (row) => row.verdict,
        fill: (cell, { verdict }) => cell.append(element("span", verdict, verdict)),
      },
    ];
  }

  /** @param {string} title @returns {Column<Neighbour>[]} */
  neighbourColumns(title) {
    return [
      nameColumns(title, this.functions)[0],
      ...this.costColumns((/** @type {Neighbour} */ { values: [, before, after] }) => ({
        before,
        after,
        change: after - before,
      })),
    ];
  }

  /** @param {State} state */
  measure(state) {
    return this.costsOf(state.width);
  }

  /** @param {Box} box */
  colour({ values: [, before, after] }) {
    return changeColour((after - before) / (Math.max(before, after) || 1));
  }

  /** @param {Box} box */
  isHatched({ values: [, before, after] }) {
    return before > 0 && !after;
  }

  /** @param {Box} box */
  figure({ values: [, before, after] }) {
    return changeText(after - before, this.diff.unit);
  }

  /** @param {Box} box */
  describe(box) {
    const [, before, after] = box.values;
    const { unit } = this.diff;
    return `${costText(before, unit)} → ${costText(after, unit)} (${this.figure(box)})`;
  }

  /** @param {Costs} costs @param {Uint8Array} matches */
  describeMatches({ tree, totals: [, ...sides] }, matches) {
    const [before, after] = sides.map((totals) =>
      shareText(tree.matchedWeight(totals, matches), totals[0]),
    );
    return `${before} matched before, ${after} after`;
  }

  whyEmpty() {
    return "There are no samples to draw. Record for longer, or filter less.";
  }

  /** @param {State} state @param {Uint8Array | null} matches */
  render(state, matches) {
    const isChosen = (/** @type {ListedRow} */ { func }) => func >= 0 && func === state.func;
    this.state = state;
    control("width").value = ["before", "after"].includes(state.width) ? state.width : "";
    this.table.show(this.columns, this.rowsOf(matches), state.sort, isChosen);
    this.details.show(this.costsOf(state.width), state.func);
  }
}
