// The heap's size and the resident size over time, as tracks of the timeline.

const MEMORY_ROWS = 3; // One chart is drawn across so many tracks.

/** @param {HeapData} data @returns {Promise<HeapHistory>} */
async function unpackHeap({ run, step, sizes }) {
  return { run, step, ...(await unpackColumns(sizes)) };
}

/**
 * @param {HeapHistory} history
 * @param {CanvasRenderingContext2D} context
 * @param {Plot} plot
 * @param {number} top
 * @param {number} height
 */
function drawMemory({ step, heap, resident }, context, plot, top, height) {
  const highest = Math.max(...heap, ...resident, 1);
  /** @param {Float64Array} sizes */
  const trace = (sizes) =>
    sizes.forEach((size, i) => {
      const y = top + height - (size / highest) * (height - 2);
      if ((i + 1) * step < plot.from || i * step > plot.to || (!size && sizes === resident)) return;
      context.lineTo(plot.xOf(i * step), y);
      context.lineTo(plot.xOf((i + 1) * step), y);
    });
  context.fillStyle = themeColour("page");
  context.fillRect(plot.x, top, plot.width, height);
  context.fillStyle = themeColour("track");
  context.beginPath();
  context.moveTo(plot.x, top + height);
  trace(heap);
  context.lineTo(plot.xOf(heap.length * step), top + height);
  context.fill();
  context.strokeStyle = themeColour("ink");
  context.beginPath();
  trace(resident);
  context.stroke();
}

/** @param {HeapHistory} history @param {State} state @param {boolean} hasRuns @returns {Track[]} */
function memoryTracks(history, { from, to }, hasRuns) {
  const { run, step, heap, resident } = history;
  const [first, end] = to > from ? [Math.floor(from / step), Math.ceil(to / step)] : [0, Infinity];
  const sizeText = (/** @type {number} */ size) => costText(size || 0, "bytes");
  const residentText = (/** @type {number} */ size) => (size ? sizeText(size) : "not known");
  const mostOf = (/** @type {Float64Array} */ sizes) => Math.max(0, ...sizes.subarray(first, end));
  const labels = [
    ["■ Heap, at most", sizeText(mostOf(heap))],
    ["— Resident", residentText(mostOf(resident))],
    [hasRuns ? `Run ${run + 1}` : "", ""],
  ];
  return labels.map(([name, figure], row) => ({
    ...PLAIN_TRACK,
    name,
    figure,
    describe: (time) => [
      `At ${costText(time, "ns", step)}`,
      `Heap: ${sizeText(heap[Math.floor(time / step)])}`,
      `Resident: ${residentText(resident[Math.floor(time / step)])}`,
    ],
    draw(context, plot, y) {
      context.save();
      context.beginPath();
      context.rect(plot.x, y - 1, plot.width, TRACK_HEIGHT);
      context.clip();
      drawMemory(history, context, plot, y - row * TRACK_HEIGHT, MEMORY_ROWS * TRACK_HEIGHT - 2);
      context.restore();
    },
  }));
}
