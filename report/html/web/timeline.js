// A track for each thread. Dragging selects a range of time, and a click on a name selects a thread.

const TRACK_HEIGHT = 22;
const AXIS_HEIGHT = 20;
const NAMES_WIDTH = 210;
const BIN_WIDTH = 3;

/** @typedef {{thread: number, total: number, members: number[], bins: Float64Array}} Track */

/**
 * The busiest first.
 * @param {Samples} samples
 */
function tracksOf({ threads, periods }) {
  /** @type {Track[]} */
  const tracks = [];
  for (let i = 0; i < threads.length; i++) {
    const thread = threads[i];
    if (!tracks[thread])
      tracks[thread] = { thread, total: 0, members: [], bins: new Float64Array() };
    tracks[thread].total += periods[i];
    tracks[thread].members.push(i);
  }
  return Object.values(tracks).sort((a, b) => b.total - a.total);
}

/** @param {Samples} samples @param {Track} track @param {number} count @param {number} duration */
function binsOf({ event, times, periods }, track, count, duration) {
  const bins = new Float64Array(count);
  const step = duration / count;
  for (const i of track.members) {
    const first = Math.min(Math.floor(times[i] / step), count - 1);
    if (event.unit !== "ns") {
      bins[first] += periods[i];
      continue;
    }
    // Time is spread over the bins that it covers, or steady work would look uneven.
    const end = times[i] + periods[i];
    for (let bin = first; bin < count && bin * step < end; bin++)
      bins[bin] += Math.min(end, (bin + 1) * step) - Math.max(times[i], bin * step);
  }
  return bins;
}

/** @param {Samples[]} events */
function durationOf(events) {
  let duration = 1;
  for (const { event, times, periods } of events)
    for (let i = 0; i < times.length; i++)
      duration = Math.max(duration, times[i] + (event.isWaiting ? periods[i] : 1));
  return duration;
}

class Timeline {
  /** @param {Thread[]} threads @param {Samples[]} events @param {Update} update */
  constructor(threads, events, update) {
    this.threads = threads;
    this.hasRuns = threads.some((thread) => thread.run > 0);
    this.samples = events[0];
    this.duration = durationOf(events);
    this.update = update;
    this.state = DEFAULT_STATE;
    this.tracksOf = remembered(tracksOf);
    this.surface = new Surface(byId("timeline"), () => this.draw());
    /** @type {{anchor: number, from: number, to: number} | null} */
    this.drag = null;

    const { host } = this.surface;
    host.addEventListener("pointerdown", (event) => this.grab(event));
    host.addEventListener("pointermove", (event) => this.move(event));
    host.addEventListener("pointerup", () => this.release());
    host.addEventListener("pointercancel", () => this.release());
    host.addEventListener("keydown", (event) => this.press(event));
  }

  get tracks() {
    return this.tracksOf(this.samples);
  }

  get plotWidth() {
    return Math.max(this.surface.host.clientWidth - NAMES_WIDTH - 6, BIN_WIDTH);
  }

  /** @param {number} time */
  xOf(time) {
    return NAMES_WIDTH + (time / this.duration) * this.plotWidth;
  }

  /** @param {number} x */
  timeAt(x) {
    return Math.round(Math.min(Math.max((x - NAMES_WIDTH) / this.plotWidth, 0), 1) * this.duration);
  }

  /** @param {number} id */
  nameOf(id) {
    const { name, tid, run } = this.threads[id];
    return `${name} ${tid}${this.hasRuns ? `, run ${run + 1}` : ""}`;
  }

  /** @param {Samples} samples @param {State} state */
  show(samples, state) {
    this.samples = samples;
    this.state = state;
    const parts = [];
    if (this.threads[state.thread]) parts.push(this.nameOf(state.thread));
    if (state.to > state.from)
      parts.push(`${costText(state.from, "ns")} to ${costText(state.to, "ns")}`);
    byId("range").textContent =
      parts.join(", ") || "Drag to select a time, or click a thread's name";
    control("clear-range").disabled = !parts.length;
    this.draw();
  }

  draw() {
    const { context } = this.surface;
    const { width, top, bottom } = this.surface.begin(
      AXIS_HEIGHT + this.tracks.length * TRACK_HEIGHT + 4,
    );
    context.font = "11px system-ui, sans-serif";
    const end = Math.min(Math.ceil(bottom / TRACK_HEIGHT), this.tracks.length);
    for (let i = Math.floor(top / TRACK_HEIGHT); i < end; i++)
      this.drawTrack(this.tracks[i], AXIS_HEIGHT + i * TRACK_HEIGHT);
    context.clearRect(0, top, width, AXIS_HEIGHT);
    this.drawAxis(top);

    const { from, to } = this.drag || this.state;
    if (to <= from) return;
    context.fillStyle = context.strokeStyle = themeColour("accent");
    context.globalAlpha = 1;
    context.strokeRect(this.xOf(from), top - 1, this.xOf(to) - this.xOf(from), bottom - top + 2);
    context.globalAlpha = 0.18;
    context.fillRect(this.xOf(from), top, this.xOf(to) - this.xOf(from), bottom - top);
  }

  /** @param {number} y */
  drawAxis(y) {
    const { context } = this.surface;
    const least = (this.duration * 90) / this.plotWidth;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) || 10);
    context.globalAlpha = 1;
    context.fillStyle = themeColour("faint");
    for (let time = 0; time < this.duration - least / 2; time += step) {
      context.fillRect(Math.round(this.xOf(time)), y + 5, 1, 11);
      context.fillText(costText(time, "ns"), this.xOf(time) + 4, y + 11);
    }
  }

  /** @param {Track} track @param {number} y */
  drawTrack(track, y) {
    const { context } = this.surface;
    const count = Math.floor(this.plotWidth / BIN_WIDTH);
    if (track.bins.length !== count) track.bins = binsOf(this.samples, track, count, this.duration);
    const isLeftOut = this.threads[this.state.thread] && this.state.thread !== track.thread;
    context.globalAlpha = isLeftOut ? 0.35 : 1;

    const total = costText(track.total, this.samples.event.unit);
    context.fillStyle = themeColour("ink");
    context.fillText(this.nameOf(track.thread), 10, y + TRACK_HEIGHT / 2, NAMES_WIDTH - 72);
    context.fillStyle = themeColour("faint");
    context.fillText(
      total,
      NAMES_WIDTH - 10 - context.measureText(total).width,
      y + TRACK_HEIGHT / 2,
    );
    context.fillStyle = themeColour("page");
    context.fillRect(NAMES_WIDTH, y + 1, this.plotWidth, TRACK_HEIGHT - 2);

    // Time has a natural ceiling, which is a thread that does nothing else.
    const full = this.samples.event.unit === "ns" ? this.duration / count : Math.max(...track.bins);
    const step = this.plotWidth / count;
    context.fillStyle = themeColour(this.samples.event.isWaiting ? "accent" : "track");
    track.bins.forEach((weight, bin) => {
      const height = weight && Math.max(Math.min(weight / full, 1) * (TRACK_HEIGHT - 2), 1);
      const left = Math.round(bin * step);
      context.fillRect(
        NAMES_WIDTH + left,
        y + TRACK_HEIGHT - 1 - height,
        Math.round((bin + 1) * step) - left,
        height,
      );
    });
  }

  /** @param {number} y @returns {Track | undefined} */
  trackAt(y) {
    if (y - this.surface.host.scrollTop < AXIS_HEIGHT) return undefined;
    return this.tracks[Math.floor((y - AXIS_HEIGHT) / TRACK_HEIGHT)];
  }

  /** @param {PointerEvent} event */
  grab(event) {
    const { x, y } = this.surface.pointOf(event);
    const track = this.trackAt(y);
    if (event.button || x >= this.surface.host.clientWidth) return;
    if (x >= NAMES_WIDTH) {
      this.drag = { anchor: x, from: 0, to: 0 };
      this.surface.host.setPointerCapture(event.pointerId);
    } else if (track) {
      this.update({ thread: track.thread === this.state.thread ? -1 : track.thread });
    }
  }

  /** @param {PointerEvent} event */
  move(event) {
    const { x, y } = this.surface.pointOf(event);
    const track = this.trackAt(y);
    this.surface.host.style.cursor = x < NAMES_WIDTH ? "pointer" : "";
    hideTooltip();
    if (this.drag && Math.abs(x - this.drag.anchor) > 2) {
      this.drag.from = this.timeAt(Math.min(x, this.drag.anchor));
      this.drag.to = this.timeAt(Math.max(x, this.drag.anchor));
      this.draw();
    } else if (track && x < NAMES_WIDTH) {
      showTooltip(event, this.nameOf(track.thread), this.threads[track.thread].process);
    }
  }

  release() {
    if (!this.drag) return;
    const { from, to } = this.drag;
    this.drag = null;
    this.update({ from, to });
  }

  /** @param {number} step */
  stepThread(step) {
    const index = this.tracks.findIndex(({ thread }) => thread === this.state.thread) + step;
    if (index >= this.tracks.length) return;
    this.update({ thread: index < 0 ? -1 : this.tracks[index].thread });
    this.surface.reveal(index * TRACK_HEIGHT, AXIS_HEIGHT + (index + 1) * TRACK_HEIGHT);
  }

  /** @param {number} shift In lengths of the range. @param {number} scale */
  adjustRange(shift, scale) {
    const { from, to } =
      this.state.to > this.state.from ? this.state : { from: 0, to: this.duration };
    const length = Math.min(Math.ceil((to - from) * scale), this.duration);
    const wanted = (from + to - length) / 2 + shift * length;
    const start = Math.round(Math.min(Math.max(wanted, 0), this.duration - length));
    this.update({ from: start, to: start + length });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    actOnKey(event, {
      ArrowUp: () => this.stepThread(-1),
      ArrowDown: () => this.stepThread(1),
      ArrowLeft: () => this.adjustRange(-0.25, 1),
      ArrowRight: () => this.adjustRange(0.25, 1),
      "+": () => this.adjustRange(0, 0.5),
      "-": () => this.adjustRange(0, 2),
    });
  }
}
