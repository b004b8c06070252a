// Making and finding elements. Text only ever enters the page as text nodes.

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
 * A function's name, whose scopes give way first when there is too little room.
 * @param {string} name
 * @param {HTMLElement} mark
 */
function nameElement(name, mark) {
  const cut = Math.max(name.split("(")[0].lastIndexOf("::"), 0);
  const scopes = element("span", "scopes", name.slice(0, cut));
  return element("div", "name", mark, scopes, element("span", "leaf", name.slice(cut)));
}

/** @param {string} name */
function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** @param {MouseEvent} event @param {string} heading @param {string[]} lines */
function showTooltip(event, heading, ...lines) {
  const tooltip = byId("tooltip");
  tooltip.replaceChildren(
    element("h3", "", heading),
    ...lines.map((line) => element("div", "hint", line)),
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
