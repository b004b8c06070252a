// The call tree, and sums over it. Node 0 is the root, and nodes are in preorder: all that a node
// calls follows it directly. Sums are by function, whether it was inlined or called.

const NATIVE_CODE = "[native code]"; // The last function. It stands for stacks without a script.
const TRUNCATED = "[truncated]";
const LOST = "[lost]";

class CallTree {
  /** @param {Func[]} functions @param {number} room The most nodes that will be added. */
  constructor(functions, room) {
    this.functions = functions;
    this.size = 1;
    this.parent = new Int32Array(room + 1);
    this.func = new Int32Array(room + 1).fill(-1, 0, 1);
    this.isInlined = new Uint8Array(room + 1);
    /** For each node, the first one after all that it calls. */
    this.end = new Int32Array(room + 1);
  }

  /** @param {number} parent @param {number} func @param {number} isInlined */
  add(parent, func, isInlined) {
    this.parent[this.size] = parent;
    this.func[this.size] = func;
    this.isInlined[this.size] = isInlined;
    return this.size++;
  }

  finish() {
    const { end, parent } = this;
    for (let node = this.size - 1; node >= 0; node--) {
      if (!end[node]) end[node] = node + 1;
      if (!end[parent[node]]) end[parent[node]] = end[node];
    }
    return this;
  }

  /**
   * Adds to each node all that it calls.
   * @param {Float64Array} own
   */
  totals(own) {
    const { parent } = this;
    const totals = own.slice();
    for (let node = this.size - 1; node > 0; node--) totals[parent[node]] += totals[node];
    return totals;
  }

  /** @param {Float64Array} own */
  ownByFunction(own) {
    const { func, size } = this;
    const sums = new Float64Array(this.functions.length);
    for (let node = 1; node < size; node++) sums[func[node]] += own[node];
    return sums;
  }

  /**
   * A sample counts once for a function, however often recursion repeats it in the stack.
   * @param {Float64Array} totals
   * @param {Int32Array} credited For each node, the function to credit, or -1.
   */
  totalByFunction(totals, credited = this.func) {
    const { end, size } = this;
    const sums = new Float64Array(this.functions.length);
    const countedUntil = new Int32Array(this.functions.length);
    for (let node = 1; node < size; node++) {
      const func = credited[node];
      if (func < 0 || node < countedUntil[func]) continue;
      sums[func] += totals[node];
      countedUntil[func] = end[node];
    }
    return sums;
  }

  /**
   * What totalByFunction is to credit, to sum a function's callers and its callees.
   * @param {number} chosen
   * @param {boolean} isOutermost Whether to leave out the levels within a recursion.
   */
  neighbours(chosen, isOutermost) {
    const { func, parent, end, size } = this;
    const callers = new Int32Array(size).fill(-1);
    const callees = callers.slice();
    for (let node = 1; node < size; node++) {
      if (func[node] !== chosen) continue;
      callers[node] = func[parent[node]];
      for (let child = node + 1; child < end[node]; child = end[child])
        callees[child] = func[child];
      if (isOutermost) node = end[node] - 1;
    }
    return { callers, callees };
  }

  /**
   * A flag for each node whose stack holds a function.
   * @param {number} chosen
   */
  nodesUnder(chosen) {
    const isUnder = new Uint8Array(this.size);
    for (let node = 1; node < this.size; node++)
      if (!isUnder[node] && this.func[node] === chosen) isUnder.fill(1, node, this.end[node]);
    return isUnder;
  }

  /**
   * The weight of the stacks that hold a match.
   * @param {Float64Array} totals
   * @param {Uint8Array} matches
   */
  matchedWeight(totals, matches) {
    const { func, end, size } = this;
    let sum = 0;
    for (let node = 1; node < size; node++) {
      if (!matches[func[node]]) continue;
      sum += totals[node];
      node = end[node] - 1;
    }
    return sum;
  }
}

/**
 * Follows the steps that page_tree.c wrote.
 * @param {Func[]} functions
 * @param {Float64Array} steps
 * @param {Float64Array} newCallees
 */
function buildTree(functions, steps, newCallees) {
  const tree = new CallTree(functions, steps.length / 2);
  /** @type {number[][]} By frame plus two, as the root's is -2. */
  const known = Array.from({ length: 2 * functions.length + 2 }, () => []);
  for (let i = 0, node = 0, next = 0; i < steps.length; i++) {
    const step = steps[i] | 0;
    if (!step) {
      node = tree.parent[node];
      continue;
    }
    const callees = known[2 * tree.func[node] + tree.isInlined[node] + 2];
    if (step > callees.length) callees.push(newCallees[next++] | 0);
    node = tree.add(node, callees[step - 1] >> 1, callees[step - 1] & 1);
  }
  return tree.finish();
}

/**
 * A tree without inlined or without native frames, and for each node the one that gets its cost.
 * @param {CallTree} whole
 * @param {boolean} showsInlined
 * @param {boolean} showsNative
 * @returns {ShownFrames}
 */
function hideFrames(whole, showsInlined, showsNative) {
  if (showsInlined && showsNative) return { tree: whole, nodeOf: null };
  const { functions } = whole;
  const tree = new CallTree(functions, whole.size + 2);
  const isKept = functions.map(
    ({ name, kind }) => showsNative || kind === "script" || name === TRUNCATED || name === LOST,
  );
  const keptAbove = new Int32Array(whole.size);
  const nodeOf = new Int32Array(whole.size);
  const addNativeCode = (/** @type {number} */ parent) => tree.add(parent, functions.length - 1, 0);

  if (!showsNative) nodeOf[0] = addNativeCode(0);
  for (let node = 1; node < whole.size; node++) {
    const parent = whole.parent[node];
    const func = whole.func[node];
    if (isKept[func] && (showsInlined || !whole.isInlined[node])) {
      nodeOf[node] = keptAbove[node] = tree.add(keptAbove[parent], func, whole.isInlined[node]);
      if (!showsNative && !parent && functions[func].name === TRUNCATED)
        nodeOf[node] = addNativeCode(keptAbove[node]);
    } else {
      keptAbove[node] = keptAbove[parent];
      nodeOf[node] = nodeOf[parent];
    }
  }
  return { tree: tree.finish(), nodeOf };
}

/** Figures by node: each node's own, and those with all that it calls. The first sets widths. */
class Costs {
  /** @param {CallTree} tree @param {Float64Array[]} own */
  constructor(tree, own) {
    this.tree = tree;
    this.own = own;
    this.totals = own.map((measure) => tree.totals(measure));
  }
}
