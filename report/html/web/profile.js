// The page of a profile: the selected samples, coloured by kind of code, and their functions.

/** @typedef {{frame: number, own: number, total: number}} FunctionRow */

/** @type {EventData} */
const NO_EVENT = { name: "no event", unit: "", isWaiting: false, recorded: 0, samples: "" };

/**
 * Each node's cost and number of samples. A wait counts as far as it lies within the range.
 * @param {number} size
 * @param {Samples} samples
 * @param {number} thread
 * @param {number} from
 * @param {number} to
 * @returns {Measures}
 */
function sumSamples(size, { event, times, threads, nodes, periods }, thread, from, to) {
  const costs = new Float64Array(size);
  const counts = new Float64Array(size);
  for (let i = 0; i < times.length; i++) {
    if (times[i] >= to || (thread >= 0 && threads[i] !== thread)) continue;
    const cost = event.isWaiting
      ? Math.min(times[i] + periods[i], to) - Math.max(times[i], from)
      : periods[i];
    if (times[i] < from && (!event.isWaiting || cost <= 0)) continue;
    costs[nodes[i]] += cost;
    counts[nodes[i]]++;
  }
  return [costs, counts];
}

/** @implements {Mode} */
class ProfileMode {
  /**
   * @param {PageData} data
   * @param {CallTree} tree
   * @param {Samples[]} events
   * @param {Update} update
   */
  constructor(data, tree, events, update) {
    const none = new Float64Array();
    if (!events.length)
      events.push({ event: NO_EVENT, times: none, threads: none, nodes: none, periods: none });
    this.data = data;
    this.tree = tree;
    this.events = events;
    this.samples = events[0];
    this.own = this.totals = none;
    this.count = 0;
    this.legend = data.kinds.filter((_, kind) => data.frames.some((frame) => frame.kind === kind));
    this.timeline = new Timeline(data.threads || [], events, update);
    this.sum = remembered(sumSamples);
    this.rowsOf = remembered(this.functionRows.bind(this));

    const frameOf = (/** @type {FunctionRow} */ row) => row.frame;
    const total = this.shareColumn("Total", (row) => row.total);
    const own = this.shareColumn("Self", (row) => row.own);
    this.functions = new Table(
      "functions",
      [own, total, ...this.nameColumns("Function")],
      frameOf,
      update,
    );
    this.functions.allowSorting();
    this.callers = new Table("callers", [total, ...this.nameColumns("Called by")], frameOf, update);
    this.callees = new Table("callees", [total, ...this.nameColumns("Calls")], frameOf, update);
    byId("event").append(
      ...events.map(
        ({ event }, i) =>
          new Option(event.isWaiting ? `${event.name} (blocked time)` : event.name, String(i)),
      ),
    );
  }

  /**
   * @param {string} title
   * @param {(row: FunctionRow) => number} key
   * @returns {Column<FunctionRow>}
   */
  shareColumn(title, key) {
    return {
      title,
      key,
      style: "number",
      fill: (cell, row) => {
        cell.textContent = shareText(key(row), this.totals[0]);
        cell.title = costText(key(row), this.samples.event.unit);
        cell.classList.add("share");
        cell.style.setProperty("--share", `${(100 * key(row)) / this.totals[0]}%`);
      },
    };
  }

  /** @param {string} title @returns {Column<FunctionRow>[]} */
  nameColumns(title) {
    const { frames, kinds } = this.data;
    return [
      {
        title,
        style: "",
        key: (row) => frames[row.frame].name,
        fill: (cell, { frame }) => {
          const kind = kinds[frames[frame].kind];
          cell.title = `${frames[frame].name} (${kind.name})`;
          cell.append(nameElement(this.tree.briefNames[frame], swatch(kind.colour)));
        },
      },
      {
        title: "Object",
        style: "short hint",
        key: (row) => frames[row.frame].object,
        fill: (cell, { frame }) => (cell.textContent = cell.title = frames[frame].object),
      },
    ];
  }

  /** @param {State} state */
  measure({ event, thread, from, to }) {
    this.samples = this.events[event] || this.events[0];
    const known = this.timeline.threads[thread] ? thread : -1;
    const [start, end] = to > from ? [from, to] : [0, Infinity];
    const measures = this.sum(this.tree.size, this.samples, known, start, end);
    if (measures[0] !== this.own) {
      this.own = measures[0];
      this.totals = this.tree.totals(this.own);
      this.count = measures[1].reduce((sum, count) => sum + count);
    }
    return measures;
  }

  /** @param {Box} box */
  colour(box) {
    return box.parent ? this.data.kinds[this.data.frames[box.frame].kind].colour : "#d3d6db";
  }

  isHatched() {
    return false;
  }

  /** @param {Box} box */
  figure(box) {
    return shareText(box.values[0], this.totals[0]);
  }

  /** @param {Box} box */
  describe(box) {
    const [cost, count] = box.values;
    const kind = box.parent
      ? `, ${this.data.kinds[this.data.frames[box.frame].kind].name} code`
      : "";
    return `${this.figure(box)}, ${costText(cost, this.samples.event.unit)}, ${counted(count, "sample")}${kind}`;
  }

  /** @param {Float64Array} totals @param {Uint8Array | null} matches */
  functionRows(totals, matches) {
    const own = this.tree.ownByFrame(this.own);
    const sums = this.tree.totalByFrame(totals, (node) => this.tree.frame[node]);
    const rows = Array.from(sums, (total, frame) => ({ frame, own: own[frame], total }));
    return rows.filter((row) => row.total && (!matches || matches[row.frame]));
  }

  /** @param {State} state @param {Uint8Array | null} matches */
  render(state, matches) {
    const { event, times } = this.samples;
    const part = this.count < event.recorded ? `${countText(this.count)} of ` : "";
    const filtered = times.length < event.recorded ? ", filtered at export" : "";
    byId("summary").textContent =
      `${part}${counted(event.recorded, "sample")}, ${costText(this.totals[0], event.unit)}${filtered}`;
    control("event").value = String(this.events.indexOf(this.samples));
    this.timeline.show(this.samples, state);
    this.functions.show(this.rowsOf(this.totals, matches), state, state.sort || "Self");
    this.renderNeighbours(state);
  }

  /** @param {State} state */
  renderNeighbours(state) {
    const chosen = this.data.frames[state.frame];
    byId("neighbours").hidden = !chosen;
    if (!chosen) return;
    const rowsOf = (/** @type {Float64Array} */ sums) =>
      Array.from(sums, (total, frame) => ({ frame, own: 0, total })).filter((row) => row.total);
    byId("chosen").textContent = this.tree.briefNames[state.frame];
    byId("chosen").title = chosen.name;
    this.callers.show(rowsOf(this.tree.callers(this.totals, state.frame)), state, "Total");
    this.callees.show(rowsOf(this.tree.callees(this.totals, state.frame)), state, "Total");
  }
}
