// The flame graph's boxes. They are made only as far as they are looked at, since an inverted tree
// can be far larger than the call tree. A box joins all the nodes that one path of functions leads to.

/**
 * @param {CallTree} tree
 * @param {{func: number, isInlined: boolean, values: number[]}} content
 * @param {() => Box[]} expand
 * @returns {Box}
 */
function makeBox(tree, { func, isInlined, values }, expand) {
  /** @type {Box[] | null} */
  let made = null;
  const children = () => made || (made = arrange(tree, box, expand()));
  const box = { func, isInlined, values, parent: null, depth: 0, start: 0, children };
  return box;
}

/**
 * By name, so that a box keeps its place.
 * @param {CallTree} tree
 * @param {Box} parent
 * @param {Box[]} boxes
 */
function arrange(tree, parent, boxes) {
  const nameOf = (/** @type {Box} */ box) => tree.functions[box.func].name;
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

/** @param {Float64Array[]} measures @param {number[]} nodes */
function sumsAt(measures, nodes) {
  return measures.map((measure) => {
    let sum = 0;
    for (let i = 0; i < nodes.length; i++) sum += measure[nodes[i]];
    return sum;
  });
}

/** @param {Costs} costs @param {number[]} nodes @returns {Box} */
function calleeBox(costs, nodes) {
  const { tree, totals } = costs;
  const isInlined = nodes.every((node) => tree.isInlined[node]);
  const content = { func: tree.func[nodes[0]], isInlined, values: sumsAt(totals, nodes) };
  return makeBox(tree, content, () => {
    /** @type {Map<number, number[]>} */
    const groups = new Map();
    for (const node of nodes)
      for (let child = node + 1; child < tree.end[node]; child = tree.end[child])
        if (totals[0][child]) groupIn(groups, tree.func[child]).push(child);
    return Array.from(groups.values(), (group) => calleeBox(costs, group));
  });
}

/**
 * @param {Costs} costs
 * @param {number[]} leaves The innermost node of each stack.
 * @param {number[] | null} reached How far out each has been followed; null for the root.
 * @returns {Box}
 */
function callerBox(costs, leaves, reached) {
  const { tree, own } = costs;
  const content = {
    func: reached ? tree.func[reached[0]] : -1,
    isInlined: !!reached && reached.every((node) => tree.isInlined[node]),
    values: sumsAt(own, leaves),
  };
  return makeBox(tree, content, () => {
    /** @type {Map<number, {leaves: number[], reached: number[]}>} */
    const groups = new Map();
    for (let i = 0; i < leaves.length; i++) {
      const node = reached ? tree.parent[reached[i]] : leaves[i];
      if (!node) continue;
      let group = groups.get(tree.func[node]);
      if (!group) groups.set(tree.func[node], (group = { leaves: [], reached: [] }));
      group.leaves.push(leaves[i]);
      group.reached.push(node);
    }
    leaves = reached = []; // Or every level of the graph would keep a copy.
    return Array.from(groups.values(), (group) => callerBox(costs, group.leaves, group.reached));
  });
}

/** @param {Costs} costs @param {boolean} isInverted */
function rootBox(costs, isInverted) {
  if (!isInverted) return calleeBox(costs, [0]);
  const leaves = [];
  for (let node = 1; node < costs.tree.size; node++)
    if (costs.own.some((measure) => measure[node])) leaves.push(node);
  return callerBox(costs, leaves, null);
}

/**
 * The functions from the root, as text for the URL.
 * @param {Box} box
 */
function pathOf(box) {
  const functions = [];
  for (let at = box; at.parent; at = at.parent) functions.push(at.func.toString(36));
  return functions.reverse().join(".");
}

/**
 * Goes as far as the path exists.
 * @param {Box} root
 * @param {string} path
 */
function boxAt(root, path) {
  let box = root;
  for (const step of path.split(".")) {
    const child = box.children().find(({ func }) => func === parseInt(step, 36));
    if (!child) break;
    box = child;
  }
  return box;
}
