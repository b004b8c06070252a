// The panel of the chosen function: its whole name, its callers and its callees.

/**
 * `values` has a figure for each measure, from all levels of a recursion. `outermost` is the first
 * measure's figure from the outermost level alone.
 * @typedef {{func: number, values: number[], outermost: number}} Neighbour
 */

/** @param {Costs} costs @param {number} chosen */
function neighboursOf({ tree, totals }, chosen) {
  const all = tree.neighbours(chosen, false);
  const outer = tree.neighbours(chosen, true);
  /** @type {(credited: Int32Array, outerCredited: Int32Array) => Neighbour[]} */
  const rowsOf = (credited, outerCredited) => {
    const sums = totals.map((measure) => tree.totalByFunction(measure, credited));
    const outermost = tree.totalByFunction(totals[0], outerCredited);
    return tree.functions
      .map((_, func) => func)
      .filter((func) => sums.some((measure) => measure[func]))
      .map((func) => ({ func, values: sums.map((sum) => sum[func]), outermost: outermost[func] }))
      .sort((a, b) => b.values[0] - a.values[0]);
  };
  const callers = rowsOf(all.callers, outer.callers);
  const callees = rowsOf(all.callees, outer.callees);
  const isRecursive = [...callers, ...callees].some((row) => row.outermost !== row.values[0]);
  return { callers, callees, isRecursive };
}

class Details {
  /**
   * @param {Func[]} functions
   * @param {(title: string, isRecursive: boolean) => Column<Neighbour>[]} columnsOf
   * @param {Update} update
   */
  constructor(functions, columnsOf, update) {
    const choose = (/** @type {Neighbour} */ { func }) => update({ func });
    this.functions = functions;
    this.callers = new Table("callers", choose);
    this.callees = new Table("callees", choose);
    this.fill = remembered((/** @type {Costs} */ costs, /** @type {number} */ chosen) => {
      const { callers, callees, isRecursive } = neighboursOf(costs, chosen);
      byId("neighbours").scrollTop = 0;
      this.callers.show(columnsOf("Called by", isRecursive), callers, "");
      this.callees.show(columnsOf("Calls", isRecursive), callees, "");
    });
    byId("close-details").onclick = () => {
      update({ func: -1 });
      byId("flame").focus();
    };
  }

  /** @param {Costs} costs @param {number} chosen */
  show(costs, chosen) {
    const func = this.functions[chosen];
    byId("details").hidden = !func;
    if (!func) return;
    byId("chosen").textContent = func.name;
    byId("chosen-object").textContent = `${func.object}, ${func.kind} code`;
    this.fill(costs, chosen);
  }
}
