// Numbers as people read them.

/** @param {number} count */
function countText(count) {
  return Math.round(count).toLocaleString("en-US");
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @type {Record<string, {step: number, names: string[]}>} */
const UNITS = {
  ns: { step: 1000, names: [" ns", " µs", " ms", " s"] },
  bytes: { step: 1024, names: [" B", " KiB", " MiB", " GiB", " TiB"] },
  count: { step: 1000, names: ["", " k", " M", " G"] },
};

/**
 * Three significant digits, or as many more as it takes to show a difference of `detail`.
 * @param {number} cost
 * @param {string} unit
 */
function costText(cost, unit, detail = Infinity) {
  if (cost < 0.5) return "0";
  const { step, names } = UNITS[unit] || UNITS.count;
  let power = 0;
  while (cost / step ** power >= 999.5 && power + 1 < names.length) power++;
  const value = cost / step ** power;
  const usual = value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  const needed = Math.ceil(-Math.log10(detail / step ** power) - 1e-9);
  return value.toFixed(Math.min(Math.max(usual, needed), 3 * power)) + names[power];
}

/**
 * A cost with a word for its unit, even if it is a count.
 * @param {number} cost
 * @param {string} unit
 */
function amountText(cost, unit) {
  return costText(cost, unit) + (unit !== "count" ? "" : cost === 1 ? " event" : " events");
}

/** @param {string} text @param {boolean} isEstimate */
function marked(text, isEstimate) {
  return isEstimate ? `≈${text}` : text;
}

/** @param {number} from @param {number} to */
function rangeText(from, to) {
  const [start, end] = [from, to].map((time) => costText(time, "ns", (to - from) / 10));
  return `${start} to ${end} (${costText(to - from, "ns")})`;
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

/** @param {number | string} a @param {number | string} b */
function compare(a, b) {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** @param {Float64Array} numbers */
function sumOf(numbers) {
  let sum = 0;
  for (let i = 0; i < numbers.length; i++) sum += numbers[i];
  return sum;
}
