// A table that can be sorted, and that adds rows as they are asked for.

const ROWS_AT_A_TIME = 50;

/** @template Row */
class Table {
  /**
   * @param {string} id
   * @param {Column<Row>[]} columns
   * @param {(row: Row) => number} frameOf The frame that a row selects, or -1.
   * @param {Update} update
   */
  constructor(id, columns, frameOf, update) {
    this.columns = columns;
    this.frameOf = frameOf;
    this.update = update;
    this.state = DEFAULT_STATE;
    this.sort = "";
    /** @type {Row[]} */
    this.rows = [];
    this.titles = columns.map(({ title, style }) => element("th", style, title));
    this.body = element("tbody", "");
    this.more = element("td", "hint");
    this.more.setAttribute("colspan", String(columns.length));
    byId(id).append(
      element("thead", "", element("tr", "", ...this.titles)),
      this.body,
      element("tfoot", "", element("tr", "", this.more)),
    );
    new IntersectionObserver(
      (seen) => seen.some((entry) => entry.isIntersecting) && this.addRows(),
    ).observe(this.more);
  }

  allowSorting() {
    this.columns.forEach(({ title }, i) => {
      const button = element("button", "", title);
      button.onclick = () => this.update({ sort: this.sort === title ? `-${title}` : title });
      this.titles[i].replaceChildren(button);
    });
  }

  /** @param {Row[]} rows @param {State} state @param {string} sort */
  show(rows, state, sort) {
    this.state = state;
    if (rows !== this.rows || sort !== this.sort) {
      this.rows = rows;
      this.sort = sort;
      this.sortRows();
      this.body.replaceChildren();
      this.addRows();
    }
    Array.from(this.body.children, (line, i) => this.mark(line, rows[i]));
  }

  sortRows() {
    const column = this.columns.find(({ title }) => title === this.sort.replace(/^-/, ""));
    this.titles.forEach((title) => title.removeAttribute("aria-sort"));
    if (!column) return;
    const isDescending = column.style.includes("number") !== this.sort.startsWith("-");
    this.rows.sort((a, b) => compare(column.key(a), column.key(b)) * (isDescending ? -1 : 1));
    this.titles[this.columns.indexOf(column)].setAttribute(
      "aria-sort",
      isDescending ? "descending" : "ascending",
    );
  }

  /** @param {Element} line @param {Row} row */
  mark(line, row) {
    const frame = this.frameOf(row);
    line.setAttribute("aria-selected", String(frame >= 0 && frame === this.state.frame));
  }

  addRows() {
    const shown = this.body.childElementCount;
    this.body.append(
      ...this.rows.slice(shown, shown + ROWS_AT_A_TIME).map((row) => this.lineOf(row)),
    );
    if (this.body.firstElementChild) this.body.firstElementChild.setAttribute("tabindex", "0");
    const left = this.rows.length - this.body.childElementCount;
    this.more.textContent = left ? `${countText(left)} more` : this.rows.length ? "" : "None";
  }

  /** @param {Row} row */
  lineOf(row) {
    const line = element("tr", "");
    for (const column of this.columns)
      column.fill(line.appendChild(element("td", column.style)), row);
    const choose = () => {
      const frame = this.frameOf(row);
      this.update({ frame: frame === this.state.frame ? -1 : frame });
    };
    const focus = (/** @type {Element | null} */ other) =>
      other instanceof HTMLElement && other.focus();
    line.tabIndex = -1;
    line.onclick = choose;
    line.onkeydown = (event) =>
      actOnKey(event, {
        ArrowUp: () => focus(line.previousElementSibling),
        ArrowDown: () => focus(line.nextElementSibling),
        Enter: choose,
      });
    this.mark(line, row);
    return line;
  }
}
