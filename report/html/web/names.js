// Shortens the names of functions.

const BRACKETS = /operator(?:<=>|<<|>>|->|<|>)|->|[<>]/g;
const LONGEST_ARGUMENT = 40;

/**
 * Where each outermost list of template arguments starts and ends; none if brackets do not pair up.
 * @param {string} name
 */
function templateLists(name) {
  const lists = [];
  let depth = 0;
  let start = 0;
  for (const { 0: token, index = 0 } of name.matchAll(BRACKETS)) {
    // A bracket that begins a part of a name is Rust's, as in <T as Trait>::call, or Python's.
    if (token === "<" && (depth || (index && !":.".includes(name[index - 1])))) {
      if (!depth++) start = index + 1;
    } else if (token === ">" && depth && !--depth) lists.push([start, index]);
  }
  return depth ? [] : lists;
}

/**
 * The word of a list of template arguments that is at or just before a place in the name.
 * @param {string} list
 * @param {number} at
 */
function wordAt(list, at) {
  const isLetter = (/** @type {number} */ i) => /[\w*&]/.test(list[i] || "");
  let start = at;
  let end = at;
  while (at - start < LONGEST_ARGUMENT && isLetter(start - 1)) start--;
  const [namespaces] = /^(?:(?:std|__cxx11|__1)::)*/.exec(list.slice(start)) || [""];
  start += namespaces.length;
  end = Math.max(start, end);
  while (end - start < LONGEST_ARGUMENT && isLetter(end)) end++;
  const word = list.slice(start, end);
  return word ? `${start ? "…" : ""}${word}${end < list.length ? "…" : ""}` : "…";
}

/**
 * Drops template arguments, but for the word at `keptAt`.
 * @param {string} name
 */
function briefName(name, keptAt = -1) {
  if (!name.includes("<")) return name;
  let brief = "";
  let done = 0;
  for (const [start, end] of templateLists(name)) {
    const isKept = keptAt >= start && keptAt <= end;
    brief += name.slice(done, start);
    brief += isKept ? wordAt(name.slice(start, end), keptAt - start) : "…";
    done = end;
  }
  return brief + name.slice(done);
}

/** @param {string} a @param {string | undefined} b */
function commonLength(a, b) {
  if (b === undefined) return -1;
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/**
 * Instances of one template keep the argument in which they differ from the most similar one.
 * @param {string[]} names
 */
function briefNames(names) {
  /** @type {Map<string, string[]>} */
  const instances = new Map();
  for (const name of new Set(names)) groupIn(instances, briefName(name)).push(name);
  const briefs = new Map();
  for (const [brief, alike] of instances) {
    alike.sort().forEach((name, i) => {
      const at = Math.max(commonLength(name, alike[i - 1]), commonLength(name, alike[i + 1]));
      briefs.set(name, at < 0 ? brief : briefName(name, at));
    });
  }
  return names.map((name) => /** @type {string} */ (briefs.get(name)));
}

/**
 * A name's scopes, each with its separator, and then the function's own name.
 * @param {Func} func
 */
function partsOf({ brief, kind }) {
  const separator = kind === "script" ? "." : "::";
  const parts = [];
  let depth = 0;
  let start = 0;
  for (let at = 0; at < brief.length && !brief.startsWith("operator", start); at++) {
    depth += Number("(<[{".includes(brief[at])) - Number(")>]}".includes(brief[at]));
    if (depth || !brief.startsWith(separator, at)) continue;
    parts.push(brief.slice(start, at + separator.length));
    start = at + separator.length;
  }
  return [...parts, brief.slice(start)];
}

/** @param {string} text @param {number} length */
function cutEnd(text, length) {
  return text.length <= length ? text : `${text.slice(0, length - 1)}…`;
}

/** @param {string} text @param {number} length */
function cutMiddle(text, length) {
  return text.length <= length ? text : `${text.slice(0, length / 2)} … ${text.slice(-length / 2)}`;
}

/**
 * Drops outer scopes first, and then the end.
 * @param {Func} func
 * @param {number} length
 */
function fitName(func, length) {
  if (func.brief.length <= length) return func.brief;
  const parts = partsOf(func);
  while (parts.length > 1) {
    parts.shift();
    const rest = `…${parts.join("")}`;
    if (rest.length <= length) return rest;
  }
  return cutEnd(parts[0], length);
}
