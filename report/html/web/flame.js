// Draws the flame graph, and follows the mouse and the keys in it.

const FLAME_ROW = 19;
const FLAME_MARGIN = 6;
const FLAME_FONT = "11.5px ui-monospace, Menlo, Consolas, monospace";
const FLAME_INK = "#16191d"; // Boxes are light in both themes.
const NARROWEST_BOX = 0.5;
const CALLERS_IN_VIEW = 3; // Above a box that was zoomed into.

/** @type {Func} */
const ALL = { name: "all", names: [], brief: "all", object: "", kind: "", colour: "#d3d6db" };

/** @typedef {{box: Box, x: number, width: number}} Placed */

class FlameGraph {
  /** @param {CallTree} tree @param {Mode} mode @param {Update} update */
  constructor(tree, mode, update) {
    this.functions = tree.functions;
    this.mode = mode;
    this.update = update;
    this.state = DEFAULT_STATE;
    this.surface = new Surface(byId("flame"), () => this.draw());
    this.zoomed = makeBox(tree, { func: -1, isInlined: false, values: [0, 0, 0] }, () => []);
    this.cursor = this.zoomed;
    this.faintInk = FLAME_INK;
    /** @type {Uint8Array | null} */
    this.matches = null;
    /** @type {Placed[][]} */
    this.rows = [];
    this.layOut = remembered(layOutBoxes);

    const { host } = this.surface;
    host.addEventListener("mousemove", (event) => this.hover(event));
    host.addEventListener("click", (event) => this.zoomTo(this.boxUnder(event)));
    host.addEventListener("keydown", (event) => this.press(event));
    host.addEventListener("focus", () => this.draw());
    host.addEventListener("blur", () => this.draw());
  }

  /** @param {Box} zoomed @param {Uint8Array | null} matches @param {State} state */
  show(zoomed, matches, state) {
    const { host } = this.surface;
    const hasMoved = zoomed !== this.zoomed;
    const keepsPlace = pathOf(zoomed) === pathOf(this.zoomed) && state.view === this.state.view;
    this.zoomed = zoomed;
    this.matches = matches;
    this.state = state;
    if (hasMoved) this.placeCursor(zoomed);
    this.draw();
    // What a box calls is beneath it, so it must not end up at the bottom.
    const above = topOf(zoomed) - host.scrollTop;
    if (!keepsPlace && (above < 0 || above > host.clientHeight / 2))
      host.scrollTop = (zoomed.depth - CALLERS_IN_VIEW) * FLAME_ROW;
  }

  /** @param {Box} box */
  functionOf(box) {
    return this.functions[box.func] || ALL;
  }

  draw() {
    const { context, host } = this.surface;
    this.rows = this.layOut(this.zoomed, host.clientWidth - 2 * FLAME_MARGIN);
    const deepestTop = (this.zoomed.depth - CALLERS_IN_VIEW) * FLAME_ROW;
    const { top, bottom } = this.surface.begin(
      Math.max(this.rows.length * FLAME_ROW + 2 * FLAME_MARGIN, deepestTop + host.clientHeight),
    );
    context.font = FLAME_FONT;
    const characterWidth = context.measureText("m").width;
    this.faintInk = themeColour("faint");
    const first = Math.max(0, Math.floor(top / FLAME_ROW) - 1);

    const seen = this.rows.slice(first, Math.ceil(bottom / FLAME_ROW)).flat();
    const showsCursor = host.matches(":focus-visible");

    for (const placed of seen) this.drawBox(placed, characterWidth);
    for (const placed of seen) {
      const { box } = placed;
      if (showsCursor ? box === this.cursor : box.parent && box.func === this.state.func)
        drawOutline(context, placed);
    }
  }

  /** @param {Placed} placed @param {number} characterWidth */
  drawBox({ box, x, width }, characterWidth) {
    const { context } = this.surface;
    const y = topOf(box);
    const isDimmed = this.matches ? !this.matches[box.func] : box.depth < this.zoomed.depth;
    context.globalAlpha = isDimmed ? 0.25 : 1;
    context.fillStyle = this.mode.colour(box);
    context.fillRect(x, y, width - Math.min(width / 4, 1), FLAME_ROW - 1);
    if (this.mode.isHatched(box)) drawHatching(context, x, y, width);
    context.globalAlpha = 1;

    const room = Math.floor((width - 8) / characterWidth);
    if (room < 3) return;
    const func = this.functionOf(box);
    const figure = this.mode.figure(box);
    const hasFigure = partsOf(func).slice(-1)[0].length + figure.length + 3 <= room;
    const name = fitName(func, hasFigure ? room - figure.length - 2 : room);
    context.fillStyle = isDimmed ? this.faintInk : FLAME_INK;
    context.fillText(name, x + 4, y + FLAME_ROW / 2, width - 8);
    if (hasFigure)
      context.fillText(figure, x + width - 5 - figure.length * characterWidth, y + FLAME_ROW / 2);
  }

  /** @param {MouseEvent} event */
  boxUnder(event) {
    const { x, y } = this.surface.pointOf(event);
    const row = this.rows[Math.floor((y - FLAME_MARGIN) / FLAME_ROW)] || [];
    const found = row.find((placed) => x >= placed.x && x < placed.x + placed.width);
    return found && found.box;
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const box = this.boxUnder(event);
    this.surface.host.style.cursor = box ? "pointer" : "";
    if (!box) return hideTooltip();
    const { name, object } = this.functionOf(box);
    showTooltip(event, name, object, this.mode.describe(box));
  }

  /** @param {Box | undefined} box */
  zoomTo(box) {
    hideTooltip();
    if (!box) return;
    // The wakers are those of the chosen function, which must therefore stay.
    const func = this.state.view === "wakers" ? this.state.func : box.func;
    this.update({ zoom: pathOf(box), func });
  }

  /** @param {Box} box */
  placeCursor(box) {
    this.cursor = box;
    byId("current").replaceChildren(
      nameElement({ ...this.functionOf(box), colour: this.mode.colour(box) }),
      element("span", "figures", ` ${this.mode.describe(box)}`),
    );
  }

  /** @param {Box | null | undefined} box */
  moveCursor(box) {
    if (!box) return;
    this.placeCursor(box);
    this.draw();
    this.surface.reveal(topOf(box) - FLAME_MARGIN, topOf(box) + 6 * FLAME_ROW);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { cursor } = this;
    const boxesAt = (/** @type {number} */ depth) => (this.rows[depth] || []).map(({ box }) => box);
    const row = boxesAt(cursor.depth);
    const below = boxesAt(cursor.depth + 1).filter((box) => box.parent === cursor);
    actOnKey(event, {
      ArrowUp: () => this.moveCursor(cursor.parent),
      ArrowDown: () => this.moveCursor(below.sort((a, b) => b.values[0] - a.values[0])[0]),
      ArrowLeft: () => this.moveCursor(row[row.indexOf(cursor) - 1]),
      ArrowRight: () => this.moveCursor(row[row.indexOf(cursor) + 1]),
      Enter: () => this.zoomTo(cursor),
    });
  }
}

/** @param {Box} box */
function topOf(box) {
  return FLAME_MARGIN + box.depth * FLAME_ROW;
}

/**
 * The boxes that can be seen, row by row.
 * @param {Box} zoomed
 * @param {number} fullWidth
 */
function layOutBoxes(zoomed, fullWidth) {
  /** @type {Placed[][]} */
  const rows = [];
  for (let box = zoomed.parent; box; box = box.parent)
    rows.push([{ box, x: FLAME_MARGIN, width: fullWidth }]);
  rows.reverse();

  const scale = fullWidth / zoomed.values[0];
  let row = [{ box: zoomed, x: FLAME_MARGIN, width: fullWidth }];
  while (row.length) {
    rows.push(row);
    row = row
      .flatMap(({ box }) => box.children())
      .filter((box) => box.values[0] * scale >= NARROWEST_BOX)
      .map((box) => ({
        box,
        x: FLAME_MARGIN + (box.start - zoomed.start) * scale,
        width: box.values[0] * scale,
      }));
  }
  return rows;
}

/**
 * Dark within and white around it, so that it stands out from any box and in either theme.
 * @param {CanvasRenderingContext2D} context
 * @param {Placed} placed
 */
function drawOutline(context, { box, x, width }) {
  const inner = Math.max(width - 3, 1);
  context.lineWidth = 2;
  context.strokeStyle = "#fff";
  context.strokeRect(x - 1, topOf(box) - 1, inner + 4, FLAME_ROW + 1);
  context.strokeStyle = FLAME_INK;
  context.strokeRect(x + 1, topOf(box) + 1, inner, FLAME_ROW - 3);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} x
 * @param {number} y
 * @param {number} width
 */
function drawHatching(context, x, y, width) {
  context.strokeStyle = "#fff5";
  context.lineWidth = 2;
  context.beginPath();
  for (let left = x + 1; left + 7 < x + width; left += 7) {
    context.moveTo(left, y + FLAME_ROW - 1);
    context.lineTo(left + 6, y);
  }
  context.stroke();
}
