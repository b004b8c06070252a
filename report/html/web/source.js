// The source lines and instructions of the chosen function, as `hwprof annotate` gives them.

const HOTTEST_LINES = 10;
const ROWS_AROUND_A_SAMPLE = 4;
const HOT_SHARE = 0.005;

/** @param {CodeLine} line */
function locationOf({ file, number }) {
  return `${file}:${number || "?"}`;
}

/** @param {CodeLine} line */
function lineText({ text, inlined }) {
  return inlined ? `${text}  [in ${briefName(inlined)}]` : text;
}

/**
 * @param {Annotation} annotation
 * @param {number} cost
 * @param {string} location
 * @param {string} text
 */
function codeRow(annotation, cost, location, text, style = "") {
  const share = element("td", "number");
  if (cost) fillShare(share, cost, annotation.cost, shareText(cost, annotation.cost));
  return element("tr", style, share, element("td", "hint", location), element("td", "code", text));
}

/**
 * Rows for a listing, in which each stretch that is far from any hot item is one button.
 * @param {{cost: number}[]} items
 * @param {number} least The cost that makes an item hot.
 * @param {(first: number, end: number) => HTMLElement[]} rowsOf
 * @param {(first: number, end: number) => string} describe
 */
function foldedRows(items, least, rowsOf, describe) {
  const isShown = new Uint8Array(items.length);
  items.forEach(({ cost }, i) => {
    if (cost && cost >= least)
      isShown.fill(1, Math.max(i - ROWS_AROUND_A_SAMPLE, 0), i + ROWS_AROUND_A_SAMPLE + 1);
  });
  const rows = [];
  for (let start = 0, stop = 0; start < items.length; start = stop) {
    while (stop < items.length && isShown[stop] === isShown[start]) stop++;
    const [first, end] = [start, stop];
    if (isShown[first] || end - first <= ROWS_AROUND_A_SAMPLE) {
      rows.push(rowsOf(first, end));
      continue;
    }
    const button = element("button", "link", describe(first, end));
    const fold = element("tr", "", element("td", ""), element("td", ""), element("td", "", button));
    button.onclick = () => {
      for (const row of rowsOf(first, end)) fold.before(row);
      fold.remove();
      byId("source").focus({ preventScroll: true });
    };
    rows.push([fold]);
  }
  return rows.flat();
}

/** @param {Annotation} annotation @param {{cost: number}[]} items @param {string} noun */
function foldText(annotation, items, noun) {
  const cost = items.reduce((sum, item) => sum + item.cost, 0);
  return `… ${counted(items.length, noun)}${cost ? `, ${shareText(cost, annotation.cost)}` : ""}`;
}

/** @param {string} heading @param {HTMLElement[]} rows */
function listing(heading, rows) {
  const body = element("tbody", "");
  for (const row of rows) body.append(row);
  return rows.length ? [element("h3", "", heading), element("table", "listing", body)] : [];
}

/** @param {Annotation} annotation */
function scriptListing(annotation) {
  const { lines } = annotation;
  const rows = foldedRows(
    lines,
    0,
    (first, end) =>
      lines
        .slice(first, end)
        .map((line) => codeRow(annotation, line.cost, String(line.number || "?"), line.text)),
    (first, end) => foldText(annotation, lines.slice(first, end), "line"),
  );
  return listing(lines.length ? lines[0].file : "", rows);
}

/** @param {Annotation} annotation */
function machineCodeListing(annotation) {
  const { lines, instructions } = annotation;
  const hottest = lines.filter(({ cost }) => cost).sort((a, b) => b.cost - a.cost);
  const lineRows = hottest
    .slice(0, HOTTEST_LINES)
    .map((line) => codeRow(annotation, line.cost, locationOf(line), lineText(line)));

  /** @type {(instruction: Instruction, i: number, all: Instruction[]) => HTMLElement[]} */
  const rowsOf = ({ cost, address, text, callee, line }, i, all) => {
    const row = codeRow(
      annotation,
      cost,
      address,
      callee ? `${text} <${briefName(callee)}>` : text,
    );
    if (line === undefined || (i && all[i - 1].line === line)) return [row];
    return [codeRow(annotation, 0, locationOf(lines[line]), lineText(lines[line]), "line"), row];
  };
  const most = instructions.reduce((cost, instruction) => Math.max(cost, instruction.cost), 0);
  const rows = foldedRows(
    instructions,
    Math.min(HOT_SHARE * annotation.cost, most),
    (first, end) => instructions.slice(first, end).flatMap(rowsOf),
    (first, end) => foldText(annotation, instructions.slice(first, end), "instruction"),
  );
  return [...listing("Hottest lines", lineRows), ...listing("Instructions", rows)];
}

/**
 * A function's own annotation or, if more of its cost was inlined elsewhere, that function's. With
 * no function chosen, the hottest.
 * @param {Samples} samples
 * @param {CallTree} tree
 * @param {number} chosen
 */
function annotationFor({ annotations, stacks }, tree, chosen) {
  if (!annotations || chosen < 0) return annotations ? annotations[0] : undefined;
  const costs = new Float64Array(tree.functions.length);
  stacks.ownNodes.forEach((node, stack) => {
    let holdsChosen = tree.func[node] === chosen;
    while (tree.isInlined[node]) {
      node = tree.parent[node];
      holdsChosen = holdsChosen || tree.func[node] === chosen;
    }
    if (holdsChosen) costs[tree.func[node]] += stacks.costs[stack];
  });
  for (const { func, cost } of annotations) if (func === chosen) costs[func] = cost;
  return annotations
    .filter(({ func }) => costs[func])
    .sort((a, b) => costs[b.func] - costs[a.func])[0];
}

/** @param {Samples} samples @param {boolean} hasSource */
function whyNoSource({ name, annotations }, hasSource) {
  if (!hasSource) return "This page has no source code. To include it, export with --with-source.";
  if (!annotations)
    return `There is no code for ${name}. Choose one of the events that it is made of.`;
  return (
    "The page has code only for the functions with most samples of their own. " +
    "For any other that has some, run hwprof annotate NAME."
  );
}

/** @param {Samples} samples @param {boolean} hasSource @param {CallTree} tree @param {number} chosen */
function showSource(samples, hasSource, tree, chosen) {
  const annotation = annotationFor(samples, tree, chosen);
  const say = (/** @type {string} */ text) => element("p", "hint", text);
  const view = byId("source");
  view.scrollTop = 0;
  if (!annotation) {
    view.replaceChildren(say(whyNoSource(samples, hasSource)));
    return;
  }
  const func = tree.functions[annotation.func];
  const isHost = chosen >= 0 && chosen !== annotation.func;
  view.replaceChildren(
    element("h3", "", nameElement(func)),
    ...(isHost ? [say(`${tree.functions[chosen].brief} is inlined here.`)] : []),
    say(
      `${counted(annotation.samples, "sample")}, ${costText(annotation.cost, samples.unit)}. ` +
        `Shares are of this function${func.kind === "script" ? " with its native callees" : ""}, ` +
        "for all threads and the whole time.",
    ),
    ...(func.kind === "script" ? scriptListing(annotation) : machineCodeListing(annotation)),
    ...annotation.notes.map((note) => say(`Note: ${note}`)),
  );
}
