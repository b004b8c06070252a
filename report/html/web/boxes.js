// The flame graph's boxes. They are made only as far as they are looked at, since an inverted tree
// can be far larger than the call tree.

/**
 * @param {CallTree} tree
 * @param {number} frame
 * @param {number[]} values
 * @param {() => Box[]} expand
 * @returns {Box}
 */
function makeBox(tree, frame, values, expand) {
  /** @type {Box[] | null} */
  let made = null;
  const children = () => made || (made = arrange(tree, box, expand()));
  const box = { frame, values, parent: null, depth: 0, start: 0, children };
  return box;
}

/**
 * By name, so that a box keeps its place.
 * @param {CallTree} tree
 * @param {Box} parent
 * @param {Box[]} boxes
 */
function arrange(tree, parent, boxes) {
  const nameOf = (/** @type {Box} */ box) => tree.frames[box.frame].name;
  const shown = boxes.filter((box) => box.values[0] > 0);
  shown.sort((a, b) => compare(nameOf(a), nameOf(b)));
  let start = parent.start;
  for (const box of shown) {
    box.parent = parent;
    box.depth = parent.depth + 1;
    box.start = start;
    start += box.values[0];
  }
  return shown;
}

/** @param {number | string} a @param {number | string} b */
function compare(a, b) {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** @param {CallTree} tree @param {Measures} totals @param {number} node @returns {Box} */
function calleeBox(tree, totals, node) {
  const values = totals.map((measure) => measure[node]);
  return makeBox(tree, tree.frame[node], values, () => {
    const boxes = [];
    for (let child = tree.firstChild[node]; child; child = tree.nextSibling[child])
      if (totals[0][child]) boxes.push(calleeBox(tree, totals, child));
    return boxes;
  });
}

/**
 * @param {CallTree} tree
 * @param {Measures} own
 * @param {number} frame
 * @param {number[]} walks Pairs: a stack's innermost node, and the next one on the way out.
 * @returns {Box}
 */
function callerBox(tree, own, frame, walks) {
  const values = own.map((measure) => {
    let sum = 0;
    for (let i = 0; i < walks.length; i += 2) sum += measure[walks[i]];
    return sum;
  });
  return makeBox(tree, frame, values, () => {
    /** @type {Map<number, number[]>} */
    const groups = new Map();
    for (let i = 0; i < walks.length; i += 2) {
      const node = walks[i + 1];
      if (!node) continue;
      let group = groups.get(tree.frame[node]);
      if (!group) groups.set(tree.frame[node], (group = []));
      group.push(walks[i], tree.parent[node]);
    }
    walks = [];
    return Array.from(groups, ([caller, group]) => callerBox(tree, own, caller, group));
  });
}

/** @param {CallTree} tree @param {Measures} own @param {boolean} isInverted */
function rootBox(tree, own, isInverted) {
  if (!isInverted)
    return calleeBox(
      tree,
      own.map((measure) => tree.totals(measure)),
      0,
    );
  const walks = [];
  for (let node = 1; node < tree.size; node++)
    if (own.some((measure) => measure[node])) walks.push(node, node);
  return callerBox(tree, own, -1, walks);
}

/**
 * The frames from the root, as text for the URL.
 * @param {Box} box
 */
function pathOf(box) {
  const frames = [];
  for (let at = box; at.parent; at = at.parent) frames.push(at.frame.toString(36));
  return frames.reverse().join(".");
}

/**
 * Goes as far as the path exists.
 * @param {Box} root
 * @param {string} path
 */
function boxAt(root, path) {
  let box = root;
  for (const step of path.split(".")) {
    const child = box.children().find(({ frame }) => frame === parseInt(step, 36));
    if (!child) break;
    box = child;
  }
  return box;
}
