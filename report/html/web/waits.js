// Both sides of waits, and the panel that lists them by kind, by waker or by length.

const ALL_WAITS = { wait: -1, waker: -1 };
const WAIT_LISTS = { "list-kinds": "", "list-wakers": "wakers", "list-longest": "longest" };
const LONGEST_WAITS = 100;

/** @typedef {{cost: number, texts: string[], choice: Partial<State>}} WaitRow */

/**
 * @param {Samples} samples
 * @param {number} wait
 * @param {number} waker
 * @param {Uint8Array | null} isUnder The nodes that count.
 * @returns {(stack: number) => boolean}
 */
function stackFilter({ stacks }, wait, waker, isUnder) {
  return (stack) =>
    (wait < 0 || stacks.waits[stack] === wait) &&
    (waker < 0 || (stacks.waits[stack] > 0 && stacks.wakers[stack] === waker)) &&
    (!isUnder || isUnder[stacks.nodes[stack]] > 0);
}

/** @param {number} wait @param {number} waker @param {boolean} isWhole @returns {WaitChoice} */
function waitChoice(wait, waker, isWhole) {
  return { wait, waker, isWhole };
}

/** @param {ShownFrames} shown @param {Samples} samples @param {Sums} sums @param {WaitChoice} choice */
function sumWaiters(shown, samples, sums, { wait, waker, isWhole }) {
  const nodes = samples.stacks[isWhole ? "nodes" : "ownNodes"];
  return costsOfStacks(shown, nodes, sums, stackFilter(samples, wait, waker, null));
}

/**
 * Each wait's time goes to the stack that ended it.
 * @param {ShownFrames} shown
 * @param {Samples} samples
 * @param {Sums} sums
 * @param {WaitChoice} choice
 * @param {Uint8Array | null} isUnder
 */
function sumWakers(shown, samples, sums, { wait, waker, isWhole }, isUnder) {
  const nodes = samples.stacks[isWhole ? "wakerNodes" : "ownWakerNodes"];
  return costsOfStacks(shown, nodes, sums, stackFilter(samples, wait, waker, isUnder));
}

/**
 * @param {Sums} sums
 * @param {Float64Array} ids For each stack.
 * @param {string[]} names
 * @param {"wait" | "waker"} key
 * @param {(stack: number) => boolean} isWanted
 * @returns {WaitRow[]}
 */
function waitsByName(sums, ids, names, key, isWanted) {
  const rows = names.map((name, id) => ({ cost: 0, texts: [name], choice: { [key]: id } }));
  ids.forEach((id, stack) => {
    if (isWanted(stack)) rows[id].cost += sums.costs[stack];
  });
  return rows.filter((row) => row.cost).sort((a, b) => b.cost - a.cost);
}

class WaitPanel {
  /** @param {string[]} kinds @param {ProfileMode} mode @param {Update} update */
  constructor(kinds, mode, update) {
    this.kinds = ["[running]", ...kinds];
    this.mode = mode;
    this.table = new Table("wait-rows", (/** @type {WaitRow} */ row) => {
      const undone = Object.keys(row.choice).map((key) => [
        key,
        DEFAULT_STATE[/** @type {keyof State} */ (key)],
      ]);
      update(this.isChosen(row) ? Object.fromEntries(undone) : row.choice);
    });
    for (const [id, waits] of Object.entries(WAIT_LISTS))
      byId(id).onclick = () => update({ waits });
    this.listOf = remembered(this.list.bind(this));
  }

  /** @param {WaitRow} row */
  isChosen({ choice }) {
    return Object.entries(choice).every(
      ([key, value]) => this.mode.state[/** @type {keyof State} */ (key)] === value,
    );
  }

  /** @param {(stack: number) => boolean} isWanted @returns {WaitRow[]} */
  longestWaits(isWanted) {
    const { samples, tasks, state } = this.mode;
    const { starts, timed, stacks } = samples;
    const isChosen = tasks.chosenThreads(state.thread, state.process);
    const end = state.to > state.from ? state.to : Infinity;
    const found = [];
    for (let thread = 0; thread < tasks.threads.length; thread++) {
      if (isChosen && !isChosen[thread]) continue;
      for (let i = starts[thread]; i < starts[thread + 1]; i++)
        if (
          timed.durations[i] &&
          isWanted(timed.stacks[i]) &&
          costWithin(samples, i, state.from, end) >= 0
        )
          found.push({ thread, i });
    }
    found.sort((a, b) => timed.durations[b.i] - timed.durations[a.i]);
    return found.slice(0, LONGEST_WAITS).map(({ thread, i }) => ({
      cost: timed.durations[i],
      texts: [
        tasks.nameOf(thread),
        this.kinds[stacks.waits[timed.stacks[i]]],
        briefName(samples.wakers[stacks.wakers[timed.stacks[i]]]),
      ],
      choice: {
        chart: "threads",
        process: -1,
        thread,
        from: timed.times[i],
        to: timed.times[i] + timed.durations[i],
      },
    }));
  }

  /**
   * A list is not narrowed by the choice that is made in it.
   * @param {string} list
   * @param {Sums} sums
   * @param {number} wait
   * @param {number} waker
   * @param {Uint8Array | null} isUnder
   */
  list(list, sums, wait, waker, isUnder) {
    const { mode } = this;
    const { samples } = mode;
    const { stacks, unit } = samples;
    const isWanted = stackFilter(samples, wait, waker, isUnder);
    /** @type {(title: string, style: string, index: number) => Column<WaitRow>} */
    const text = (title, style, index) => textColumn(title, style, (row) => row.texts[index]);

    if (list === "longest") {
      const length = textColumn("Length", "number", (/** @type {WaitRow} */ row) =>
        costText(row.cost, "ns"),
      );
      const others = [
        text("Thread", "short", 0),
        text("Kind", "short", 1),
        text("Waker", "stretch", 2),
      ];
      return { columns: [length, ...others], rows: this.longestWaits(isWanted) };
    }
    const isWait = (/** @type {number} */ stack) => stacks.waits[stack] > 0 && isWanted(stack);
    const rows =
      list === "wakers"
        ? waitsByName(sums, stacks.wakers, briefNames(samples.wakers), "waker", isWait)
        : waitsByName(sums, stacks.waits, this.kinds, "wait", isWanted);
    const total = rows.reduce((sum, row) => sum + row.cost, 0);
    /** @type {Column<WaitRow>} */
    const cost = {
      title: unit === "ns" ? "Time" : "Samples",
      style: "number",
      key: (row) => row.cost,
      fill: (cell, row) =>
        fillShare(cell, row.cost, total, mode.estimate(costText(row.cost, unit))),
    };
    return { columns: [cost, text(list === "wakers" ? "Ended by" : "Kind", "stretch", 0)], rows };
  }

  /** @param {State} state */
  show({ waits, wait, waker, func }) {
    const { samples, sums, tree } = this.mode;
    byId("waits").hidden = byId("show-wakers").hidden = byId("system").hidden = !samples.hasWaits;
    if (!samples.hasWaits) return;
    const isUnder = this.mode.underOf(func);
    const { columns, rows } = this.listOf(
      waits,
      sums,
      waits ? wait : -1,
      waits === "wakers" ? -1 : waker,
      isUnder,
    );
    const parts = [
      this.kinds[wait] ? `Waits (${this.kinds[wait]})` : "Waits",
      isUnder ? `in ${fitName(tree.functions[func], 30)}` : "",
      samples.wakers[waker] ? `ended by ${cutEnd(briefName(samples.wakers[waker]), 30)}` : "",
    ];
    byId("whose-waits").textContent = parts.filter(Boolean).join(" ");
    for (const [id, list] of Object.entries(WAIT_LISTS)) showPressed(id, list === waits);
    this.table.show(columns, rows, "", (row) => this.isChosen(row));
  }
}
