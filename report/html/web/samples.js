// An event's samples, and their sums for a selection. page_samples.c says how they are stored.

/** @param {EventData} data @returns {Promise<Samples>} */
async function unpackSamples(data) {
  const [stacks, timed, annotations] = await Promise.all([
    unpackColumns(data.stacks),
    unpackColumns(data.samples),
    data.annotations ? unpackList(data.annotations) : null,
  ]);
  addUpDifferences(stacks.nodes);
  addUpDifferences(timed.times);
  for (let stack = 0; stack < stacks.nodes.length; stack++) {
    stacks.ownNodes[stack] = stacks.nodes[stack] - stacks.ownNodes[stack];
    stacks.ownWakerNodes[stack] = stacks.wakerNodes[stack] - stacks.ownWakerNodes[stack];
  }
  const starts = [0];
  for (const length of timed.lengths) starts.push(starts[starts.length - 1] + length);

  return {
    name: data.name,
    unit: data.unit,
    recorded: data.recorded,
    heapTotal: data.heapTotal || "",
    isLive: data.isLive,
    isPeak: data.isPeak,
    hasWaits: data.wakers.length > 0,
    wakers: data.wakers,
    stacks,
    timed,
    starts,
    isMerged: Array.from(
      timed.lengths,
      (length, thread) => sumOf(timed.counts.subarray(starts[thread], starts[thread + 1])) > length,
    ),
    annotations,
  };
}

/**
 * When the last sample ends.
 * @param {Samples} samples
 */
function endOf({ timed: { times, durations } }) {
  let end = 0;
  for (let i = 0; i < times.length; i++) end = Math.max(end, times[i] + (durations[i] || 1));
  return end;
}

/**
 * The part of a sample's cost that lies within a range, or -1 if the sample is outside it. A block
 * is live if it was allocated within the range, and was still in use at its end.
 * @param {Samples} samples
 * @param {number} i
 * @param {number} from
 * @param {number} to
 */
function costWithin({ unit, isLive, timed: { times, durations, costs } }, i, from, to) {
  if (isLive) {
    const isFreed = durations[i] && times[i] + durations[i] < to;
    return times[i] < from || times[i] >= to || isFreed ? -1 : costs[i];
  }
  const overlap = Math.min(times[i] + durations[i], to) - Math.max(times[i], from);
  if (times[i] >= to || (times[i] < from && overlap <= 0)) return -1;
  return unit === "ns" && overlap < durations[i] ? (costs[i] / durations[i]) * overlap : costs[i];
}

/**
 * Sums by stack for the chosen threads, and by thread for all. A wait counts as far as it lies
 * within the range.
 * @param {Samples} samples
 * @param {Uint8Array | null} isChosen By thread.
 * @param {number} from
 * @param {number} to Equal ends select all.
 * @returns {Sums}
 */
function sumSamples(samples, isChosen, from, to) {
  const { stacks, timed, starts, isMerged } = samples;
  const byThread = new Float64Array(starts.length - 1);
  if (to <= from) [from, to] = [0, Infinity];
  const isAll = !isChosen && to === Infinity;
  const costs = isAll ? stacks.costs : new Float64Array(stacks.costs.length);
  const counts = isAll ? stacks.counts : new Float64Array(stacks.costs.length);
  let kept = 0;

  for (let thread = 0; thread < byThread.length; thread++) {
    const isSummed = !isAll && (!isChosen || isChosen[thread]);
    for (let i = starts[thread]; i < starts[thread + 1]; i++) {
      const cost = costWithin(samples, i, from, to);
      if (cost < 0) continue;
      byThread[thread] += cost;
      if (!isSummed) continue;
      costs[timed.stacks[i]] += cost;
      counts[timed.stacks[i]] += timed.counts[i];
      kept++;
    }
  }
  const isEstimate =
    !isAll && isMerged.some((flag, thread) => flag && (!isChosen || isChosen[thread]));
  return { costs, counts, byThread, isEstimate, kept };
}

/**
 * Each node's cost and number of samples.
 * @param {ShownFrames} shown
 * @param {Float64Array} nodes For each stack, a node of the whole tree, or 0 to leave it out.
 * @param {Sums} sums
 * @param {(stack: number) => boolean} isWanted
 */
function costsOfStacks({ tree, nodeOf }, nodes, sums, isWanted) {
  const costs = new Float64Array(tree.size);
  const counts = new Float64Array(tree.size);
  for (let stack = 0; stack < nodes.length; stack++) {
    if (!sums.counts[stack] || !nodes[stack] || !isWanted(stack)) continue;
    const node = nodeOf ? nodeOf[nodes[stack]] : nodes[stack];
    costs[node] += sums.costs[stack];
    counts[node] += sums.counts[stack];
  }
  return new Costs(tree, [costs, counts]);
}
