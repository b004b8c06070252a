// What the timeline shows: the samples of each thread, or when each process ran.

const BIN_WIDTH = 3;
const LEAST_PROCESSES_OF_A_BUILD = 4;

/**
 * The cost in each part of the plot, of running and of waiting.
 * @param {Samples} samples
 * @param {number} first
 * @param {number} end
 * @param {Plot} plot
 */
function binsOf({ unit, isLive, stacks, timed }, first, end, { from, to, width }) {
  const count = Math.floor(width / BIN_WIDTH);
  const step = (to - from) / count;
  const [running, waiting] = [new Float64Array(count), new Float64Array(count)];
  for (let i = first; i < end; i++) {
    if (isLive && timed.durations[i]) continue;
    const bins = stacks.waits[timed.stacks[i]] ? waiting : running;
    const start = timed.times[i] - from;
    let bin = Math.floor(start / step);
    if (unit !== "ns") {
      if (bin >= 0 && bin < count) bins[bin] += timed.costs[i];
      continue;
    }
    // Time is spread over the bins that it covers, or steady work would look uneven.
    const stop = start + timed.costs[i];
    for (bin = Math.max(bin, 0); bin < count && bin * step < stop; bin++)
      bins[bin] += Math.min(stop, (bin + 1) * step) - Math.max(start, bin * step);
  }
  // Time has a natural ceiling, which is a thread that does nothing else.
  const highest = running.reduce((most, cost, bin) => Math.max(most, cost + waiting[bin]), 0);
  return { running, waiting, highest, ceiling: unit === "ns" ? step : highest };
}

/**
 * @param {Samples} samples
 * @param {number} first
 * @param {number} end
 * @param {boolean} isOneThread
 * @returns {Track["draw"]}
 */
function samplePainter(samples, first, end, isOneThread) {
  const binsIn = remembered((/** @type {Plot} */ plot) => binsOf(samples, first, end, plot));
  return (context, plot, y, height) => {
    const { running, waiting, highest, ceiling } = binsIn(plot);
    const full = isOneThread ? ceiling : Math.max(highest, ceiling);
    const step = plot.width / running.length;
    /** @type {(colour: string, costOf: (bin: number) => number) => void} */
    const paint = (colour, costOf) => {
      context.fillStyle = themeColour(colour);
      for (let bin = 0; bin < running.length; bin++) {
        const size = costOf(bin) && Math.max(Math.min(costOf(bin) / full, 1) * height, 1);
        const x = Math.round(bin * step);
        context.fillRect(plot.x + x, y + height - size, Math.round((bin + 1) * step) - x, size);
      }
    };
    if (samples.hasWaits) paint("waiting", (bin) => waiting[bin] && running[bin] + waiting[bin]);
    paint("track", (bin) => running[bin]);
  };
}

/** The threads and processes of a profile, and their memory. */
class Tasks {
  /** @param {Thread[]} threads @param {Process[]} processes In preorder. @param {HeapHistory[]} heaps */
  constructor(threads, processes, heaps) {
    this.heaps = heaps;
    this.threads = threads;
    this.processes = processes;
    this.hasRuns = threads.some((thread) => thread.run > 0);
    this.hasChart = processes.filter((process) => process.start !== undefined).length > 1;
    this.hasCommands = processes.some((process) => process.command);
    this.isBuild =
      processes.length >= LEAST_PROCESSES_OF_A_BUILD &&
      processes.some((process) => process.isCritical && process.depth);
    this.chosenThreads = remembered(this.flagThreads.bind(this));
    this.busiestFirst = remembered(this.rankThreads.bind(this));
    this.byStart = remembered(this.orderProcesses.bind(this));
  }

  /** @param {number} thread */
  nameOf(thread) {
    const { name, tid, run } = this.threads[thread];
    return `${name} ${tid}${this.hasRuns ? `, run ${run + 1}` : ""}`;
  }

  /**
   * The first process after all that one has started.
   * @param {number} index
   */
  endOfFamily(index) {
    const { processes } = this;
    let end = index + 1;
    while (end < processes.length && processes[end].depth > processes[index].depth) end++;
    return end;
  }

  /**
   * A flag for each thread, or null for all.
   * @param {number} thread
   * @param {number} process
   */
  flagThreads(thread, process) {
    if (this.threads[thread])
      return Uint8Array.from(this.threads, (_, id) => Number(id === thread));
    if (!this.processes[process]) return null;
    const end = this.endOfFamily(process);
    return Uint8Array.from(this.threads, ({ process: owner = -1 }) =>
      Number(owner >= process && owner < end),
    );
  }

  /** @param {Samples} samples */
  rankThreads(samples) {
    const { starts, timed } = samples;
    const ranked = this.threads
      .map((_, id) => ({
        id,
        total: sumOf(timed.costs.subarray(starts[id], starts[id + 1])),
        draw: samplePainter(samples, starts[id], starts[id + 1], true),
      }))
      .filter(({ id }) => starts[id + 1] > starts[id])
      .sort((a, b) => b.total - a.total);
    return { ranked, drawAll: samplePainter(samples, 0, timed.times.length, false) };
  }

  /** @param {Samples} samples @param {Sums} sums @param {State} state @returns {Track[]} */
  threadTracks(samples, { byThread }, state) {
    const { ranked, drawAll } = this.busiestFirst(samples);
    const isChosen = this.chosenThreads(state.thread, state.process);
    const hasRange = state.to > state.from;
    /** @type {Track[]} */
    const tracks = ranked.map(({ id, draw }) => {
      const { process = -1 } = this.threads[id];
      const owner = this.processes[process];
      const figure = marked(costText(byThread[id], samples.unit), hasRange && samples.isMerged[id]);
      return {
        name: this.nameOf(id),
        depth: 0,
        figure,
        choice: { thread: id },
        isChosen: id === state.thread,
        isLeftOut: !!isChosen && !isChosen[id],
        describe: () => [
          this.nameOf(id),
          hasRange ? `${figure} in the selected time` : figure,
          owner ? `Process ${owner.pid}: ${owner.command || owner.name}` : "",
        ],
        draw,
      };
    });
    if (tracks.length < 2) return tracks;
    const all = {
      ...PLAIN_TRACK,
      name: `All ${countText(tracks.length)} threads`,
      figure: marked(
        costText(sumOf(byThread), samples.unit),
        hasRange && samples.isMerged.includes(true),
      ),
      describe: () => ["The sum of all threads"],
      draw: drawAll,
    };
    return [all, ...tracks];
  }

  /** Each process before its children, and those in the order in which they started. */
  orderProcesses() {
    const { processes } = this;
    /** @type {Map<number, number[]>} */
    const children = new Map();
    /** @type {number[]} */
    const ancestors = [];
    processes.forEach(({ depth }, index) => {
      ancestors[depth] = index;
      groupIn(children, depth ? ancestors[depth - 1] : -1).push(index);
    });
    const order = [];
    const pending = [-1];
    for (let index = pending.pop(); index !== undefined; index = pending.pop()) {
      if (index >= 0) order.push(index);
      const startOf = (/** @type {number} */ child) => processes[child].start || 0;
      for (const child of groupIn(children, index).sort((a, b) => startOf(b) - startOf(a)))
        pending.push(child);
    }
    return order;
  }

  /** @param {State} state @returns {Track[]} */
  processTracks(state) {
    const isAny = !!this.processes[state.process];
    const end = isAny ? this.endOfFamily(state.process) : 0;
    return this.byStart().map((index) => ({
      ...processTrack(this.processes[index]),
      choice: { process: index },
      isChosen: index === state.process,
      isLeftOut: isAny && (index < state.process || index >= end),
    }));
  }
}

const PLAIN_TRACK = {
  depth: 0,
  choice: null,
  isChosen: false,
  isLeftOut: false,
};

/** @param {Process} process */
function processTrack({ name, command, brief = "", pid, depth, start, end, isCritical }) {
  const isWhole = start !== undefined && end !== undefined;
  return {
    name: `${name} ${pid}`,
    depth,
    figure: isWhole ? costText(end - start, "ns") : "",
    describe: () => [
      command || name,
      isWhole ? rangeText(start, end) : "Its start or its end was not seen",
      isCritical ? "On the chain that decided when the run ended" : "",
    ],
    /** @type {Track["draw"]} */
    draw(context, plot, y, height) {
      const [from, to] = [start || 0, end === undefined ? Infinity : end];
      if (to < plot.from || from > plot.to) return;
      const [left, right] = [plot.xOf(from), plot.xOf(to)];
      context.fillStyle = themeColour(isCritical ? "track" : "bar");
      context.fillRect(left, y + 2, Math.max(right - left, 1), height - 4);

      // The command goes in the bar or beside it, wherever there is most room.
      const places = [
        { x: left, room: right - left, ink: FLAME_INK },
        { x: right, room: plot.x + plot.width - right, ink: themeColour("faint") },
        { x: plot.x, room: left - plot.x, ink: themeColour("faint"), endsAt: left },
      ];
      const { x, room, ink, endsAt } = places.sort((a, b) => b.room - a.room)[0];
      const text = fitText(context, brief, room - 8);
      context.fillStyle = ink;
      context.fillText(
        text,
        endsAt ? endsAt - 4 - context.measureText(text).width : x + 4,
        y + height / 2,
      );
    },
  };
}
