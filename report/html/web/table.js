// A table that can be sorted, and that adds rows as they are asked for.

const ROWS_AT_A_TIME = 50;
const FIRST_ROWS_IN_A_PANEL = 6;

/** @template Row */
class Table {
  /**
   * @param {string} id
   * @param {(row: Row) => void} choose
   * @param {((sort: string) => void) | null} sortBy Null for a short table in a panel.
   */
  constructor(id, choose, sortBy = null) {
    this.table = byId(id);
    this.choose = choose;
    this.sortBy = sortBy;
    this.sort = "";
    /** @type {Column<Row>[]} */
    this.columns = [];
    /** @type {Row[]} */
    this.rows = [];
    /** @type {Row[]} */
    this.sorted = [];
    /** @type {(row: Row) => boolean} */
    this.isChosen = () => false;
    this.titles = element("tr", "");
    this.body = element("tbody", "");
    this.more = element("button", "link");
    this.more.onclick = () => this.addRows(ROWS_AT_A_TIME);
    this.foot = element("td", "hint");
    this.table.append(
      element("thead", "", this.titles),
      this.body,
      element("tfoot", "", element("tr", "", this.foot)),
    );
    this.observer = new IntersectionObserver(
      (seen) => seen.some((entry) => entry.isIntersecting) && this.more.click(),
    );
  }

  /**
   * @param {Column<Row>[]} columns
   * @param {Row[]} rows
   * @param {string} sort A column's title, as in the state; "" keeps the order.
   * @param {(row: Row) => boolean} isChosen
   */
  show(columns, rows, sort, isChosen = () => false) {
    const isNew = columns !== this.columns || rows !== this.rows || sort !== this.sort;
    if (columns !== this.columns) this.addTitles(columns);
    this.rows = rows;
    this.sort = sort;
    this.isChosen = isChosen;
    if (isNew) this.refill();
    Array.from(this.body.children, (line, i) => this.mark(line, this.sorted[i]));
  }

  /** @param {Column<Row>[]} columns */
  addTitles(columns) {
    const { sortBy } = this;
    const titles = columns.map(({ title, style, help = "" }) => {
      const content = element(sortBy ? "button" : "span", "", title);
      content.title = help;
      if (sortBy) content.onclick = () => sortBy(this.sort === title ? `-${title}` : title);
      return element("th", style, content);
    });
    this.columns = columns;
    this.titles.replaceChildren(...titles);
    this.foot.setAttribute("colspan", String(columns.length));
  }

  refill() {
    const hadFocus = this.body.contains(document.activeElement);
    this.sortRows();
    this.body.replaceChildren();
    if (this.sortBy && this.table.parentElement) this.table.parentElement.scrollTop = 0;
    this.addRows(this.sortBy ? ROWS_AT_A_TIME : FIRST_ROWS_IN_A_PANEL);
    const first = /** @type {HTMLElement} */ (this.body.firstElementChild || this.foot);
    first.tabIndex = this.rows.length ? 0 : -1;
    if (hadFocus) first.focus();
  }

  sortRows() {
    const index = this.columns.findIndex(({ title }) => title === this.sort.replace(/^-/, ""));
    for (const title of this.titles.children) title.removeAttribute("aria-sort");
    this.sorted = [...this.rows];
    if (index < 0) return;
    const { style, key } = this.columns[index];
    const isDescending = style.includes("number") !== this.sort.startsWith("-");
    this.sorted.sort((a, b) => compare(key(a), key(b)) * (isDescending ? -1 : 1));
    this.titles.children[index].setAttribute(
      "aria-sort",
      isDescending ? "descending" : "ascending",
    );
  }

  /** @param {Element} line @param {Row} row */
  mark(line, row) {
    line.setAttribute("aria-selected", String(this.isChosen(row)));
  }

  /** @param {number} count */
  addRows(count) {
    const hadFocus = document.activeElement === this.more;
    const shown = this.body.childElementCount;
    const lines = this.sorted.slice(shown, shown + count).map((row) => this.lineOf(row));
    const left = this.rows.length - shown - lines.length;
    this.body.append(...lines);
    this.more.textContent = `${countText(left)} more`;
    this.foot.replaceChildren(left ? this.more : this.rows.length ? "" : "None");
    if (hadFocus && lines.length) lines[0].focus();
    // An observer reports changes only, and the end of the table may have stayed in sight.
    this.observer.disconnect();
    if (left && this.sortBy) this.observer.observe(this.more);
  }

  /** @param {Row} row */
  lineOf(row) {
    const line = element("tr", "");
    for (const column of this.columns)
      column.fill(line.appendChild(element("td", column.style)), row);
    const focus = (/** @type {Element | null} */ other) =>
      other instanceof HTMLElement && other.focus();
    line.tabIndex = -1;
    line.onclick = () => this.choose(row);
    line.onkeydown = (event) =>
      actOnKey(event, {
        ArrowUp: () => focus(line.previousElementSibling),
        ArrowDown: () => {
          if (!line.nextElementSibling) this.addRows(ROWS_AT_A_TIME);
          focus(line.nextElementSibling);
        },
        Enter: () => this.choose(row),
      });
    this.mark(line, row);
    return line;
  }
}

/**
 * @template Row
 * @param {string} title
 * @param {string} style
 * @param {Column<Row>["key"]} key
 * @param {(row: Row) => string} text
 * @returns {Column<Row>}
 */
function textColumn(title, style, key, text = (row) => String(key(row))) {
  return { title, style, key, fill: (cell, row) => (cell.textContent = cell.title = text(row)) };
}

/**
 * @param {string} title
 * @param {Func[]} functions
 * @returns {Column<{func: number}>[]}
 */
function nameColumns(title, functions) {
  return [
    {
      title,
      style: "stretch",
      key: ({ func }) => functions[func].name,
      fill: (cell, { func }) => cell.append(nameElement(functions[func])),
    },
    textColumn("Object", "object hint", ({ func }) => functions[func].object),
  ];
}
