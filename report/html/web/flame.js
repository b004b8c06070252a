// Draws the flame graph, and follows the mouse and the keys in it.

const FLAME_ROW = 19;
const FLAME_MARGIN = 6;
const FLAME_FONT = "11.5px ui-monospace, Menlo, Consolas, monospace";
const FLAME_INK = "#16191d"; // Boxes are light in both themes.
const NARROWEST_BOX = 0.5;

/** @typedef {{box: Box, x: number, width: number}} Placed */

class FlameGraph {
  /** @param {CallTree} tree @param {Mode} mode @param {Update} update */
  constructor(tree, mode, update) {
    this.tree = tree;
    this.mode = mode;
    this.update = update;
    this.surface = new Surface(byId("flame"), () => this.draw());
    this.zoomed = makeBox(tree, -1, [0, 0, 0], () => []);
    this.cursor = this.zoomed;
    this.chosenFrame = -1;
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

  /** @param {Box} zoomed @param {Uint8Array | null} matches @param {number} chosenFrame */
  show(zoomed, matches, chosenFrame) {
    const hasMoved = zoomed !== this.zoomed;
    this.zoomed = zoomed;
    this.matches = matches;
    this.chosenFrame = chosenFrame;
    if (hasMoved) this.moveCursor(zoomed);
    else this.draw();
  }

  draw() {
    const { context, host } = this.surface;
    this.rows = this.layOut(this.zoomed, host.clientWidth - 2 * FLAME_MARGIN);
    const { top, bottom } = this.surface.begin(this.rows.length * FLAME_ROW + 2 * FLAME_MARGIN);
    context.font = FLAME_FONT;
    const characterWidth = context.measureText("m").width;
    const showsCursor = host.matches(":focus-visible");
    this.faintInk = themeColour("faint");
    const outline = themeColour("ink");
    const first = Math.max(0, Math.floor(top / FLAME_ROW) - 1);

    for (const row of this.rows.slice(first, Math.ceil(bottom / FLAME_ROW))) {
      for (const placed of row) {
        const { box, x, width } = placed;
        this.drawBox(placed, characterWidth);
        if (showsCursor ? box === this.cursor : box.parent && box.frame === this.chosenFrame) {
          context.strokeStyle = outline;
          context.lineWidth = 2;
          context.strokeRect(x + 0.5, topOf(box), Math.max(width - 2, 0), FLAME_ROW - 1);
        }
      }
    }
  }

  /** @param {Placed} placed @param {number} characterWidth */
  drawBox({ box, x, width }, characterWidth) {
    const { context } = this.surface;
    const y = topOf(box);
    const isDimmed = this.matches ? !this.matches[box.frame] : box.depth < this.zoomed.depth;
    context.globalAlpha = isDimmed ? 0.25 : 1;
    context.fillStyle = this.mode.colour(box);
    context.fillRect(x, y, width - Math.min(width / 4, 1), FLAME_ROW - 1);
    if (this.mode.isHatched(box)) drawHatching(context, x, y, width);
    context.globalAlpha = 1;

    const room = Math.floor((width - 8) / characterWidth);
    if (room < 3) return;
    const name = box.parent ? this.tree.briefNames[box.frame] : "all";
    context.fillStyle = isDimmed ? this.faintInk : FLAME_INK;
    context.fillText(fitName(name, room), x + 4, y + FLAME_ROW / 2, width - 8);
    const figure = this.mode.figure(box);
    if (name.length + figure.length + 2 <= room)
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
    const { name, object } = this.tree.frames[box.frame] || { name: "all", object: "" };
    showTooltip(event, name, object, this.mode.describe(box));
  }

  /** @param {Box | undefined} box */
  zoomTo(box) {
    hideTooltip();
    if (box) this.update({ zoom: pathOf(box), frame: box.frame });
  }

  /** @param {Box | null | undefined} box */
  moveCursor(box) {
    if (!box) return;
    this.cursor = box;
    const name = box.parent ? this.tree.briefNames[box.frame] : "all";
    byId("current").textContent = `${name}: ${this.mode.describe(box)}`;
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
