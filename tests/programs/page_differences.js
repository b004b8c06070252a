// Runs in a page. Compares its tables with the JSON of `report --children -g callee` and of
// `report --children -g caller`, and returns what differs.
(callers, callees) => {
  const differences = [];
  const shareOf = (cell) => parseFloat(cell.style.getPropertyValue("--share"));

  function linesOf(id) {
    for (let more; (more = document.querySelector(`#${id} tfoot button`)); ) more.click();
    const lines = [...document.querySelectorAll(`#${id} tbody tr`)];
    const keyOf = (line) => `${line.lastChild.textContent} ${line.querySelector(".name").title}`;
    const byKey = new Map(lines.map((line) => [keyOf(line), line]));
    if (byKey.size < lines.length) differences.push(`a function has two rows in ${id}`);
    return byKey;
  }

  function compare(what, lines, cellOf, rows, field) {
    const expected = new Map([...lines.keys()].map((key) => [key, 0]));
    for (const { dso, sym, [field]: share } of rows)
      expected.set(`${dso} ${sym}`, (expected.get(`${dso} ${sym}`) || 0) + share);
    for (const [key, share] of expected) {
      const shown = lines.has(key) ? shareOf(cellOf(lines.get(key))) : 0;
      if (!(Math.abs(shown - share) < 1e-5))
        differences.push(`${what} ${key}: ${shown} on the page, ${share} in the report`);
    }
  }

  const { rows } = callers.events[0];
  const functions = linesOf("functions");
  compare("self of", functions, (line) => line.cells[0], rows, "overhead");
  compare("total of", functions, (line) => line.cells[1], rows, "children");

  // A report's tree starts at the outermost level of a recursion, which is the last figure.
  const outermost = (line) => line.cells[line.cells.length - 3];
  for (const [id, report] of Object.entries({ callers, callees })) {
    for (const { dso, sym, tree = [] } of report.events[0].rows) {
      const line = functions.get(`${dso} ${sym}`);
      if (!line) continue;
      if (line.ariaSelected !== "true") line.click();
      compare(`${id} of ${sym}:`, linesOf(id), outermost, tree, "overhead");
    }
  }
  return rows.length ? differences.join("\n") : "the report is empty";
};
