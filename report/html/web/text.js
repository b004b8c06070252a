// Numbers and names as people read them.

/** @param {number} count */
function countText(count) {
  return Math.round(count).toLocaleString("en-US");
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Three significant digits.
 * @param {number} value
 * @param {string[]} units
 */
function scaledText(value, units) {
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  const decimals = !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return value.toFixed(decimals) + units[unit];
}

/** @param {number} cost @param {string} unit */
function costText(cost, unit) {
  if (cost < 0.5) return "0";
  return scaledText(cost, unit === "ns" ? [" ns", " µs", " ms", " s"] : ["", " k", " M", " G"]);
}

/** @param {number} change @param {string} unit */
function changeText(change, unit) {
  const size = costText(Math.abs(change), unit);
  return size === "0" ? size : (change < 0 ? "−" : "+") + size;
}

/**
 * Only all reads 100%, and only nothing 0%.
 * @param {number} part
 * @param {number} whole
 */
function shareText(part, whole) {
  if (!part) return "0%";
  if (part >= whole) return "100%";
  const percent = (100 * part) / whole;
  return percent < 0.05 ? "<0.1%" : `${Math.min(percent, 99.9).toFixed(1)}%`;
}

/**
 * Drops template arguments, unless the brackets do not pair up.
 * @param {string} name
 */
function briefName(name) {
  let brief = "";
  let depth = 0;
  for (const token of name.split(/(operator(?:<=>|<<|>>|->|<|>)|[<>])/)) {
    // A bracket that begins a part of a name is Rust's, as in <T as Trait>::call.
    if (token === "<" && (depth || !/(^|::)$/.test(brief))) {
      if (!depth++) brief += "<…>";
    } else if (token === ">" && depth) depth--;
    else if (!depth) brief += token;
  }
  return depth ? name : brief;
}

/**
 * Drops outer scopes first, and then the end.
 * @param {string} name
 * @param {number} length
 */
function fitName(name, length) {
  let rest = name;
  let mark = "";
  while (mark.length + rest.length > length && rest.includes("::")) {
    rest = rest.slice(rest.indexOf("::") + 2);
    mark = "…";
  }
  if (mark.length + rest.length <= length) return mark + rest;
  return rest.length <= length ? rest : `${rest.slice(0, length - 1)}…`;
}

/**
 * A search is for the text itself or, if it is one, a regular expression.
 * @param {string} query
 * @returns {(text: string) => boolean}
 */
function matcherOf(query) {
  const lower = query.toLowerCase();
  const holds = (/** @type {string} */ text) => text.toLowerCase().includes(lower);
  try {
    const expression = new RegExp(query, "i");
    return (text) => holds(text) || expression.test(text);
  } catch {
    return holds;
  }
}
