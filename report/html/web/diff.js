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

/** @implements {Mode} */
class DiffMode {
  /**
   * @param {DiffData} diff
   * @param {CallTree} tree
   * @param {Float64Array[]} sums
   * @param {Update} update
   */
  constructor(diff, tree, sums, update) {
    this.diff = diff;
    const before = sums[0].map((sum) => sum / diff.before.runs);
    const after = sums[1].map((sum) => sum / diff.after.runs);
    // Each stack takes the room of its costlier side, so that what vanished is still there to see.
    const larger = before.map((cost, node) => Math.max(cost, after[node]));
    this.measures = new Map([
      ["before", [before, before, after]],
      ["after", [after, before, after]],
    ]);
    this.usualMeasures = [larger, before, after];
    this.legend = [
      {
        name: "gone",
        colour: `repeating-linear-gradient(110deg, ${changeColour(-1)} 0 2px, #fff 2px 3px)`,
      },
      { name: "less", colour: changeColour(-0.7) },
      { name: "same", colour: changeColour(0) },
      { name: "more", colour: changeColour(0.7) },
    ];

    const frameIds = new Map(tree.frames.map(({ object, name }, id) => [`${object}\n${name}`, id]));
    const [object, name] = ["dso", "sym"].map((key) => diff.keys.indexOf(key));
    const frameOf = (/** @type {DiffRow} */ { texts }) => {
      const id = frameIds.get(`${texts[object]}\n${texts[name]}`);
      return id === undefined ? -1 : id;
    };
    this.table = new Table("functions", this.columns(), frameOf, update);
    this.table.allowSorting();
    this.rowsOf = remembered((/** @type {string} */ search) => {
      const isMatch = matcherOf(search);
      return diff.rows.filter((row) => row.texts.some(isMatch));
    });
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

  /** @returns {Column<DiffRow>[]} */
  columns() {
    const { unit } = this.diff;
    /** @type {(title: string, style: string, key: Column<DiffRow>["key"], text: (row: DiffRow) => string) => Column<DiffRow>} */
    const column = (title, style, key, text) => ({
      title,
      style,
      key,
      fill: (cell, row) => {
        cell.textContent = text(row);
        cell.title = row.texts.join(" ");
        if (title === "Change" || title === "Verdict") cell.classList.add(row.verdict);
      },
    });
    const nameOf = (/** @type {DiffRow} */ row) => row.texts.map(briefName).reverse().join(" · ");
    return [
      column("Name", "", nameOf, nameOf),
      column(
        "Before",
        "number",
        (row) => row.before,
        (row) => costText(row.before, unit),
      ),
      column(
        "After",
        "number",
        (row) => row.after,
        (row) => costText(row.after, unit),
      ),
      column(
        "Change",
        "number",
        (row) => row.change,
        (row) => changeText(row.change, unit),
      ),
      column(
        "Interval",
        "number hint",
        (row) => row.margin,
        (row) => `±${costText(row.margin, unit)}`,
      ),
      column(
        "Verdict",
        "short",
        (row) => row.verdict,
        (row) => row.verdict,
      ),
    ];
  }

  /** @param {State} state */
  measure(state) {
    return this.measures.get(state.width) || this.usualMeasures;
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

  /** @param {State} state */
  render(state) {
    control("width").value = this.measures.has(state.width) ? state.width : "";
    this.table.show(this.rowsOf(state.search), state, state.sort);
  }
}
