// The page of a profile: the selected samples, coloured by kind of code, and their functions.

const LONGEST_EVENT_NAME = 40;

/** @typedef {{func: number, own: number, total: number}} FunctionRow */

/** @param {PageData} data @param {ProfileData} profile @param {CallTree} tree @param {Update} update */
async function loadProfile(data, profile, tree, update) {
  const [threads, processes, heaps, events] = await Promise.all([
    unpackList(profile.threads),
    unpackList(profile.processes),
    Promise.all(profile.heaps.map(unpackHeap)),
    Promise.all(profile.events.map(unpackSamples)),
  ]);
  if (!events.length) {
    const reasons = data.warnings.map((warning) => ` Note: ${warning}.`).join("");
    throw new PageProblem(`The trace has no events, so there is nothing to show.${reasons}`);
  }
  return new ProfileMode(data, profile, tree, new Tasks(threads, processes, heaps), events, update);
}

/** @param {Costs} costs @returns {FunctionRow[]} */
function functionRows({ tree, own, totals }) {
  const selves = tree.ownByFunction(own[0]);
  return Array.from(tree.totalByFunction(totals[0]), (total, func) => ({
    func,
    own: selves[func],
    total,
  }))
    .filter(({ func, total }) => total && tree.functions[func].name !== TRUNCATED)
    .sort((a, b) => b.total - a.total);
}

/** @implements {Mode} */
class ProfileMode {
  /**
   * @param {PageData} data
   * @param {ProfileData} profile
   * @param {CallTree} tree
   * @param {Tasks} tasks
   * @param {Samples[]} events
   * @param {Update} update
   */
  constructor({ kinds }, profile, tree, tasks, events, update) {
    const { functions } = tree;
    this.tree = tree;
    this.tasks = tasks;
    this.events = events;
    this.openingEvent = profile.openingEvent;
    this.hasSource = profile.hasSource;
    this.searchable = functions;
    this.state = DEFAULT_STATE;
    this.samples = events[0];
    /** @type {Sums} */
    this.sums = { ...events[0].stacks, byThread: new Float64Array(), isEstimate: false, kept: 0 };
    this.costs = new Costs(tree, []);

    const hasInlined = tree.isInlined.includes(1);
    const used = new Set(functions.slice(0, -1).map(({ kind }) => kind));
    this.hasScripts = used.has("script");
    this.legend = kinds.filter(({ name }) => used.has(name) || (name === "inlined" && hasInlined));
    this.inlinedColour = kinds.filter(({ name }) => name === "inlined")[0].colour;
    byId("inlined").hidden = !hasInlined;
    byId("native").hidden = !this.hasScripts;
    byId("charts").hidden = !tasks.hasChart;

    this.sum = remembered(sumSamples);
    this.framesOf = remembered(hideFrames);
    this.choiceOf = remembered(waitChoice);
    this.costsOf = remembered(sumWaiters);
    this.wakerCostsOf = remembered(sumWakers);
    this.underOf = remembered((/** @type {number} */ func) =>
      functions[func] ? tree.nodesUnder(func) : null,
    );
    this.allRowsOf = remembered(functionRows);
    this.rowsOf = remembered(
      (/** @type {FunctionRow[]} */ rows, /** @type {Uint8Array | null} */ matches) =>
        rows.filter(({ func }) => !matches || matches[func]),
    );
    this.showSource = remembered(showSource);

    const ends = [
      ...events.map(endOf),
      ...tasks.processes.map(({ end }) => end || 0),
      ...tasks.heaps.map(({ step, heap }) => step * heap.length),
    ];
    this.timeline = new Timeline(
      ends.reduce((a, b) => Math.max(a, b), 1),
      update,
    );
    this.table = new Table(
      "functions",
      (/** @type {FunctionRow} */ { func }) =>
        update({ func: func === this.state.func ? -1 : func }),
      (sort) => update({ sort }),
    );
    /** @type {Column<FunctionRow>[]} */
    this.columns = [
      this.shareColumn("Self", (/** @type {FunctionRow} */ row) => row.own),
      this.shareColumn("Total", (/** @type {FunctionRow} */ row) => row.total),
      ...nameColumns("Function", functions),
    ];
    /** @type {Column<FunctionRow>} */
    const size = textColumn(
      "Own size",
      "number",
      (row) => row.own,
      (row) => this.estimate(costText(row.own, "bytes")),
    );
    this.heapColumns = [...this.columns.slice(0, 2), size, ...this.columns.slice(2)];
    this.details = new Details(functions, this.neighbourColumns.bind(this), update);
    this.waits = new WaitPanel(profile.waits, this, update);
    this.addEventButtons(update);
  }

  /** @param {Update} update */
  addEventButtons(update) {
    const buttons = this.events.map(({ name, unit, stacks, hasWaits }, event) => {
      const total = element("span", "hint", ` ${costText(sumOf(stacks.costs), unit)}`);
      const button = element("button", "", cutMiddle(name, LONGEST_EVENT_NAME), total);
      button.title = name;
      button.onclick = () => {
        const leavesWakers = this.state.view === "wakers" && !hasWaits;
        update({ event, ...ALL_WAITS, ...(leavesWakers ? { view: "", zoom: "" } : {}) });
      };
      return button;
    });
    byId("events").append(...buttons);
  }

  /**
   * Marks a figure that comes from merged samples.
   * @param {string} text
   */
  estimate(text) {
    return marked(text, this.sums.isEstimate);
  }

  /** @param {number} cost */
  share(cost) {
    return this.estimate(shareText(cost, this.costs.totals[0][0]));
  }

  /**
   * @template Row
   * @param {string} title
   * @param {(row: Row) => number} key
   * @returns {Column<Row>}
   */
  shareColumn(title, key, help = "") {
    return {
      title,
      key,
      help,
      style: "number",
      fill: (cell, row) => {
        fillShare(cell, key(row), this.costs.totals[0][0], this.share(key(row)));
        cell.title = costText(key(row), this.samples.unit);
      },
    };
  }

  /** @param {string} title @param {boolean} isRecursive @returns {Column<Neighbour>[]} */
  neighbourColumns(title, isRecursive) {
    const outermost = this.shareColumn(
      "Outermost",
      (/** @type {Neighbour} */ row) => row.outermost,
      "At the outermost level of the recursion only",
    );
    return [
      this.shareColumn("Total", (/** @type {Neighbour} */ row) => row.values[0]),
      ...(isRecursive ? [outermost] : []),
      ...nameColumns(title, this.tree.functions),
    ];
  }

  /** @param {State} state */
  measure(state) {
    const threads = this.tasks.chosenThreads(state.thread, state.process);
    const shown = this.framesOf(this.tree, state.inlined, state.native || !this.hasScripts);
    this.state = state;
    this.samples = this.events[state.event] || this.events[this.openingEvent];
    this.sums = this.sum(this.samples, threads, state.from, state.to);
    const { samples, sums } = this;
    const { wait, waker } = samples.hasWaits ? state : ALL_WAITS;
    const choice = this.choiceOf(wait, waker, state.system);
    this.costs = this.costsOf(shown, samples, sums, choice);
    if (state.view !== "wakers") return this.costs;
    return this.wakerCostsOf(shown, samples, sums, choice, this.underOf(state.func));
  }

  /** @param {Box} box */
  colour(box) {
    return box.isInlined ? this.inlinedColour : (this.tree.functions[box.func] || ALL).colour;
  }

  isHatched() {
    return false;
  }

  /** @param {Box} box */
  figure(box) {
    return this.share(box.values[0]);
  }

  /** @param {Box} box */
  describe(box) {
    const [cost, count] = box.values;
    const parts = [this.figure(box), amountText(cost, this.samples.unit), counted(count, "sample")];
    if (box.parent)
      parts.push(`${box.isInlined ? "inlined" : this.tree.functions[box.func].kind} code`);
    return parts.join(", ");
  }

  /** @param {Costs} costs @param {Uint8Array} matches */
  describeMatches({ tree, totals }, matches) {
    const hidesFrames = tree !== this.tree || (this.samples.hasWaits && !this.state.system);
    const share = this.share(tree.matchedWeight(totals[0], matches));
    return `${share} matched${hidesFrames ? " in the frames shown" : ""}`;
  }

  whyEmpty() {
    const { name, recorded, stacks, isLive } = this.samples;
    if (!recorded && isLive)
      return "No sampled block was still in use at the end of the selected time.";
    if (!recorded)
      return `Nothing was sampled of ${name}. The program may have ended too soon, or the event never happened.`;
    if (!sumOf(stacks.counts))
      return `The filters of the export left none of the ${counted(recorded, "sample")} of ${name}.`;
    if (this.state.view === "wakers" && this.costs.totals[0][0])
      return "No thread is known to have ended these waits. The table of wakers says what did.";
    return "The selection holds no samples. Escape widens it.";
  }

  /** @param {State} state @param {Uint8Array | null} matches */
  render(state, matches) {
    const rows = this.rowsOf(this.allRowsOf(this.costs), matches);
    this.renderSummary();
    this.renderTimeline(state);
    const columns = this.samples.unit === "bytes" ? this.heapColumns : this.columns;
    this.table.show(columns, rows, state.sort || "Self", ({ func }) => func === state.func);
    this.details.show(this.costs, state.func);
    this.waits.show(state);
    if (state.view === "source")
      this.showSource(
        this.samples,
        this.hasSource,
        this.tree,
        this.tree.functions[state.func] ? state.func : -1,
      );
  }

  showsProcesses() {
    const { tasks, state } = this;
    return tasks.hasChart && (state.chart ? state.chart === "processes" : tasks.isBuild);
  }

  /** What a reader has to know about the selection. */
  caveats() {
    const { heapTotal, isLive, isPeak } = this.samples;
    const { isEstimate, kept } = this.sums;
    const hasRange = this.state.to > this.state.from;
    return [
      heapTotal && !hasRange && `In all, ${heapTotal}.`,
      hasRange &&
        isLive &&
        "These blocks were allocated in the selected time, and in use at its end.",
      hasRange &&
        isPeak &&
        "These blocks of the whole recording's peak were allocated in the selected time.",
      this.showsProcesses() &&
        !this.tasks.hasCommands &&
        "For command lines, export with --with-args.",
      isEstimate &&
        `≈ marks estimates from ${counted(kept, "sample")}, as a page cannot hold all. ` +
          "For exact figures of this selection, export with --time or --tid.",
    ].filter(Boolean);
  }

  renderSummary() {
    const { recorded, unit, stacks, isLive } = this.samples;
    const [cost, count] = this.costs.totals.map((totals) => totals[0]);
    const part = count < recorded && !isLive ? `${countText(count)} of ` : "";
    const filtered = sumOf(stacks.counts) < recorded ? ", filtered at export" : "";
    byId("summary").textContent = this.estimate(
      `${part}${counted(isLive ? count : recorded, "sample")}, ${amountText(cost, unit)}${filtered}`,
    );
    byId("caveat").textContent = this.caveats().join(" ");
    byId("caveat").hidden = !byId("caveat").textContent;
    Array.from(byId("events").children, (button, i) =>
      button.setAttribute("aria-pressed", String(this.events[i] === this.samples)),
    );
  }

  /** @param {State} state */
  renderTimeline(state) {
    const { tasks } = this;
    const showsProcesses = this.showsProcesses();
    showPressed("show-threads", !showsProcesses);
    showPressed("show-processes", showsProcesses);
    byId("timeline").classList.toggle("is-tall", showsProcesses || tasks.heaps.length > 0);
    byId("chain").hidden = !showsProcesses || !tasks.processes.some(({ isCritical }) => isCritical);
    byId("states").hidden = showsProcesses || this.samples.name !== "wall";
    const memory = tasks.heaps.flatMap((history) =>
      memoryTracks(history, state, tasks.heaps.length > 1),
    );
    const tracks = showsProcesses
      ? tasks.processTracks(state)
      : tasks.threadTracks(this.samples, this.sums, state);
    this.timeline.show(memory.concat(tracks), state);
  }
}
