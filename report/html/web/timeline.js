// Draws tracks along an axis of time. Dragging selects a range, and a click on a name selects what
// its track stands for.

const TRACK_HEIGHT = 22;
const AXIS_HEIGHT = 20;
const WIDEST_NAMES = 230;
const LEAST_DRAG = 3;

const WHOLE_TIMELINE = { thread: -1, process: -1, from: 0, to: 0, left: 0, right: 0 };

/** Where the times from `from` to `to` lie on the canvas. */
class Plot {
  /** @param {number} fullWidth @param {number} from @param {number} to */
  constructor(fullWidth, from, to) {
    this.x = Math.round(Math.min(WIDEST_NAMES, 0.44 * fullWidth));
    this.width = Math.max(fullWidth - this.x - 6, 10);
    this.from = from;
    this.to = to;
  }

  /** @param {number} time */
  xOf(time) {
    const part = (time - this.from) / (this.to - this.from);
    return this.x + Math.min(Math.max(part, 0), 1) * this.width;
  }

  /** @param {number} x */
  timeAt(x) {
    const part = Math.min(Math.max((x - this.x) / this.width, 0), 1);
    return Math.round(this.from + part * (this.to - this.from));
  }
}

/** @param {CanvasRenderingContext2D} context @param {string} text @param {number} width */
function fitText(context, text, width) {
  let length = Math.min(text.length, Math.ceil(width / 3));
  while (length > 1 && context.measureText(cutEnd(text, length)).width > width) length--;
  return cutEnd(text, Math.max(length, 1));
}

class Timeline {
  /** @param {number} duration @param {Update} update */
  constructor(duration, update) {
    this.duration = duration;
    this.update = update;
    this.state = DEFAULT_STATE;
    /** @type {Track[]} */
    this.tracks = [];
    this.plotOf = remembered(
      (/** @type {[number, number, number]} */ ...given) => new Plot(...given),
    );
    this.surface = new Surface(byId("timeline"), () => this.draw());
    /** @type {{anchor: number, from: number, to: number} | null} */
    this.drag = null;
    this.beganInPlot = false;

    // A finger that scrolls ends in pointercancel, and in no click.
    const { canvas, host } = this.surface;
    canvas.addEventListener("pointerdown", (event) => this.grab(event));
    canvas.addEventListener("pointermove", (event) => this.move(event));
    canvas.addEventListener("pointerup", () => this.release(true));
    canvas.addEventListener("pointercancel", () => this.release(false));
    canvas.addEventListener("click", (event) => this.click(event));
    host.addEventListener("keydown", (event) => this.press(event));
    byId("clear-range").onclick = () => update(WHOLE_TIMELINE);
    byId("magnify").onclick = () => this.magnify();
  }

  get plot() {
    const { left, right } = this.state;
    const [from, to] = right > left ? [left, right] : [0, this.duration];
    return this.plotOf(this.surface.host.clientWidth, from, to);
  }

  /** @param {Track[]} tracks @param {State} state */
  show(tracks, state) {
    const { from, to, left, right, thread, process, chart } = state;
    const old = this.state;
    const chosen = tracks.find((track) => track.isChosen);
    const parts = [chosen ? chosen.name : "", to > from ? rangeText(from, to) : ""].filter(Boolean);
    this.tracks = tracks;
    this.state = state;
    byId("range").textContent = parts.join(", ") || "Drag to select a time, or click a name";
    control("clear-range").disabled = thread < 0 && process < 0 && to <= from && right <= left;
    control("magnify").disabled = to <= from || (from === left && to === right);
    this.draw();
    if (chart !== old.chart) this.surface.host.scrollTop = 0;
    if (chosen && (thread !== old.thread || process !== old.process)) {
      const top = tracks.indexOf(chosen) * TRACK_HEIGHT;
      this.surface.reveal(top, top + AXIS_HEIGHT + TRACK_HEIGHT);
    }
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
    context.globalAlpha = 1;
    context.clearRect(0, top, width, AXIS_HEIGHT);
    this.drawAxis(top);

    const { from, to } = this.drag && this.drag.to ? this.drag : this.state;
    if (to <= from) return;
    const [left, right] = [from, to].map((time) => this.plot.xOf(time));
    context.fillStyle = context.strokeStyle = themeColour("accent");
    context.strokeRect(left, top - 1, right - left, bottom - top + 2);
    context.globalAlpha = 0.15;
    context.fillRect(left, top, right - left, bottom - top);
  }

  /** @param {number} y */
  drawAxis(y) {
    const { context } = this.surface;
    const { plot } = this;
    const least = Math.max(((plot.to - plot.from) * 66) / plot.width, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) || 10);
    context.fillStyle = themeColour("faint");
    for (let tick = Math.ceil(plot.from / step); tick * step < plot.to - least * 0.7; tick++) {
      const x = Math.round(plot.xOf(tick * step));
      context.fillRect(x, y + 5, 1, 11);
      context.fillText(costText(tick * step, "ns", step), x + 4, y + 11);
    }
  }

  /** @param {Track} track @param {number} y */
  drawTrack(track, y) {
    const { context } = this.surface;
    const { plot } = this;
    const middle = y + TRACK_HEIGHT / 2;
    const figureX = plot.x - 8 - context.measureText(track.figure).width;
    const nameX = 10 + Math.min(8 * track.depth, plot.x / 5);
    context.globalAlpha = track.isLeftOut ? 0.35 : 1;
    context.fillStyle = themeColour(track.isChosen ? "accent" : "ink");
    context.fillText(fitText(context, track.name, figureX - nameX - 6), nameX, middle);
    context.fillStyle = themeColour("faint");
    context.fillText(track.figure, figureX, middle);
    context.fillStyle = themeColour("page");
    context.fillRect(plot.x, y + 1, plot.width, TRACK_HEIGHT - 2);
    track.draw(context, plot, y + 1, TRACK_HEIGHT - 2);
  }

  /** @param {number} y @returns {Track | undefined} */
  trackAt(y) {
    if (y - this.surface.host.scrollTop < AXIS_HEIGHT) return undefined;
    return this.tracks[Math.floor((y - AXIS_HEIGHT) / TRACK_HEIGHT)];
  }

  /** @param {MouseEvent} event */
  click(event) {
    const { x, y } = this.surface.pointOf(event);
    const track = this.trackAt(y);
    if (track && x < this.plot.x && !this.beganInPlot)
      this.update({ thread: -1, process: -1, ...(track.isChosen ? {} : track.choice) });
  }

  /** @param {PointerEvent} event */
  grab(event) {
    const { x } = this.surface.pointOf(event);
    this.beganInPlot = !event.button && x >= this.plot.x;
    if (!this.beganInPlot) return;
    this.drag = { anchor: x, from: 0, to: 0 };
    this.surface.canvas.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  move(event) {
    const { x, y } = this.surface.pointOf(event);
    const { drag, plot } = this;
    const track = this.trackAt(y);
    this.surface.host.style.cursor = x < plot.x ? "pointer" : "";
    hideTooltip();
    if (drag && (drag.to || Math.abs(x - drag.anchor) >= LEAST_DRAG)) {
      drag.from = plot.timeAt(Math.min(x, drag.anchor));
      drag.to = plot.timeAt(Math.max(x, drag.anchor));
      this.draw();
    } else if (track && event.pointerType !== "touch") {
      showTooltip(event, ...track.describe(plot.timeAt(x)));
    }
  }

  /** @param {boolean} isCompleted */
  release(isCompleted) {
    const { drag } = this;
    this.drag = null;
    if (isCompleted && drag && drag.to > drag.from) this.update({ from: drag.from, to: drag.to });
    else this.draw();
  }

  magnify() {
    this.update({ left: this.state.from, right: this.state.to });
  }

  /** @param {number} step */
  stepTrack(step) {
    const choosable = this.tracks.filter((track) => track.choice);
    const index = choosable.findIndex((track) => track.isChosen) + step;
    if (index >= choosable.length) return;
    this.update(
      { thread: -1, process: -1, ...(index < 0 ? {} : choosable[index].choice) },
      "track",
    );
  }

  /** @param {number} shift In lengths of the range. @param {number} scale */
  adjustRange(shift, scale) {
    const { plot } = this;
    const { from, to } = this.state.to > this.state.from ? this.state : plot;
    const length = Math.min(Math.ceil((to - from) * scale), plot.to - plot.from);
    const wanted = (from + to - length) / 2 + shift * length;
    const start = Math.round(Math.min(Math.max(wanted, plot.from), plot.to - length));
    this.update({ from: start, to: start + length }, "range");
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    actOnKey(event, {
      ArrowUp: () => this.stepTrack(-1),
      ArrowDown: () => this.stepTrack(1),
      ArrowLeft: () => this.adjustRange(-0.25, 1),
      ArrowRight: () => this.adjustRange(0.25, 1),
      "+": () => this.adjustRange(0, 0.5),
      "-": () => this.adjustRange(0, 2),
      Enter: () => this.magnify(),
    });
  }
}
