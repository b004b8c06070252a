// Finds what a search matches. A regular expression can take any time at all, so it runs in a
// worker, which can be stopped.

const SEARCH_TIMEOUT_MS = 3000;

/** @typedef {{matches: Uint8Array | null, remark: string}} Found */

/** @type {Found} */
const NO_SEARCH = { matches: null, remark: "" };

/**
 * Runs in the worker. As with `--focus`, a whole name matches itself.
 * @param {MessageEvent<{query: string, items: string[][]}>} message
 */
function matchExpression({ data: { query, items } }) {
  postMessage(null); // The clock starts only now, as a busy machine is slow to start a worker.
  const expression = new RegExp(query);
  const isMatch = (/** @type {string} */ name) => name === query || expression.test(name);
  postMessage(Uint8Array.from(items, (names) => Number(names.some(isMatch))));
}

/**
 * Every way in which the page shows a name, and the name with no template arguments at all.
 * @param {Searchable} item
 */
function spellingsOf({ names, brief }) {
  const folded = briefName(names[0]);
  return [...names, brief, folded, folded.replace(/ ?<…>/g, "")].join("\n").toLowerCase();
}

class Search {
  /** @param {Searchable[]} items @param {() => void} render Is called when a late result is in. */
  constructor(items, render) {
    this.items = items;
    this.render = render;
    this.found = NO_SEARCH;
    this.stop = () => {};
    this.spellings = remembered(() => items.map(spellingsOf));
    this.start = remembered((/** @type {string} */ query, /** @type {boolean} */ isExpression) => {
      this.stop();
      if (!query) this.found = NO_SEARCH;
      else this.found = isExpression ? this.startWorker(query) : this.findText(query);
    });
  }

  /** @param {State} state */
  find({ search, regex }) {
    this.start(search.trim(), regex);
    return this.found;
  }

  /** @param {string} query @returns {Found} */
  findText(query) {
    const text = query
      .toLowerCase()
      .replace(/<\.\.\.>/g, "<…>")
      .replace(/^…|…$/g, "");
    const matches = Uint8Array.from(this.spellings(), (spellings, i) =>
      Number(spellings.includes(text) || this.items[i].object === query),
    );
    const mayBeExpression = !matches.includes(1) && /[|^$\\]|\.[*+]/.test(query);
    return { matches, remark: mayBeExpression ? "for a regular expression, press .*" : "" };
  }

  /** @param {string} query @returns {Found} */
  startWorker(query) {
    try {
      RegExp(query);
    } catch {
      return { matches: null, remark: "not a regular expression" };
    }
    const code = URL.createObjectURL(new Blob([`onmessage = ${matchExpression}`]));
    const worker = new Worker(code);
    const finish = (/** @type {Found} */ found) => {
      this.stop();
      this.found = found;
      this.render();
    };
    const tooSlow = { matches: null, remark: "that expression takes too long" };
    let timer = 0;
    this.stop = () => {
      clearTimeout(timer);
      worker.onmessage = null;
      worker.terminate();
      URL.revokeObjectURL(code);
    };
    worker.onmessage = ({ data }) => {
      if (data) finish({ matches: data, remark: "" });
      else timer = setTimeout(finish, SEARCH_TIMEOUT_MS, tooSlow);
    };
    worker.postMessage({ query, items: this.items.map(({ names, object }) => [...names, object]) });
    return { matches: null, remark: "searching…" };
  }
}
