// Making and finding elements. Text only ever enters the page as text nodes.

const LONGEST_TOOLTIP = 300; // Characters of a name.

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * For anything that has a value or can be disabled.
 * @param {string} id
 */
function control(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/** @param {string} tag @param {string} style @param {(Node | string)[]} children */
function element(tag, style, ...children) {
  const made = document.createElement(tag);
  made.className = style;
  made.append(...children);
  return made;
}

/** @param {string} colour */
function swatch(colour) {
  const made = element("span", "swatch");
  made.style.background = colour;
  return made;
}

/**
 * A function's name. Where there is too little room, its outer scopes give way first.
 * @param {Func} func
 */
function nameElement(func) {
  const parts = partsOf(func);
  const leaf = element("span", "leaf", parts.pop() || "");
  const scopes = element("span", "scopes", element("bdi", "", parts.join("")));
  const name = element("div", "name", swatch(func.colour), scopes, leaf);
  name.title = cutMiddle(func.name, LONGEST_TOOLTIP);
  return name;
}

/** @param {HTMLElement} cell @param {number} part @param {number} whole @param {string} text */
function fillShare(cell, part, whole, text) {
  cell.textContent = text;
  cell.classList.add("share");
  cell.style.setProperty("--share", `${(100 * part) / whole}%`);
}

/** @param {string} id @param {boolean} isPressed */
function showPressed(id, isPressed) {
  byId(id).setAttribute("aria-pressed", String(isPressed));
}

/** @param {string} name */
function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** @param {MouseEvent} event @param {string[]} texts */
function showTooltip(event, ...texts) {
  const [heading, ...lines] = texts;
  const tooltip = byId("tooltip");
  tooltip.replaceChildren(
    element("h3", "", cutMiddle(heading, LONGEST_TOOLTIP)),
    ...lines.map((line) => element("div", "hint", cutMiddle(line, LONGEST_TOOLTIP))),
  );
  tooltip.hidden = false;
  tooltip.style.left = "0";
  const { width, height } = tooltip.getBoundingClientRect();
  const fitsBelow = event.clientY + height + 24 < innerHeight;
  tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - width - 8))}px`;
  tooltip.style.top = `${Math.max(0, event.clientY + (fitsBelow ? 18 : -height - 10))}px`;
}

function hideTooltip() {
  byId("tooltip").hidden = true;
}

/** @param {KeyboardEvent} event @param {Record<string, () => void>} actions */
function actOnKey(event, actions) {
  const action = actions[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}
