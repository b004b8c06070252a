// The call tree, and sums over it. Node 0 is the root, and a parent comes before its children.

class CallTree {
  /** @param {Frame[]} frames @param {Float64Array} pairs */
  constructor(frames, pairs) {
    this.frames = frames;
    this.briefNames = frames.map((frame) => briefName(frame.name));
    this.size = pairs.length / 2 + 1;
    this.parent = new Int32Array(this.size);
    this.frame = new Int32Array(this.size).fill(-1);
    this.firstChild = new Int32Array(this.size); // 0 ends a list.
    this.nextSibling = new Int32Array(this.size);
    for (let node = 1; node < this.size; node++) {
      const parent = node - pairs[2 * node - 2];
      this.parent[node] = parent;
      this.frame[node] = pairs[2 * node - 1];
      this.nextSibling[node] = this.firstChild[parent];
      this.firstChild[parent] = node;
    }
  }

  /**
   * Adds to each node all that it calls.
   * @param {Float64Array} own
   */
  totals(own) {
    const totals = own.slice();
    for (let node = this.size - 1; node > 0; node--) totals[this.parent[node]] += totals[node];
    return totals;
  }

  /** @param {Float64Array} own */
  ownByFrame(own) {
    const sums = new Float64Array(this.frames.length);
    for (let node = 1; node < this.size; node++) sums[this.frame[node]] += own[node];
    return sums;
  }

  /**
   * Sums by frame. A sample counts once, however often recursion repeats a frame in its stack.
   * @param {Float64Array} totals
   * @param {(node: number) => number} frameOf The frame to credit, or -1.
   */
  totalByFrame(totals, frameOf) {
    const sums = new Float64Array(this.frames.length);
    const open = new Int32Array(this.frames.length);
    const pending = [0]; // ~node stands for leaving it.
    for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
      if (next < 0) {
        open[frameOf(~next)]--;
        continue;
      }
      const frame = next ? frameOf(next) : -1;
      if (frame >= 0) {
        if (!open[frame]++) sums[frame] += totals[next];
        pending.push(~next);
      }
      for (let child = this.firstChild[next]; child; child = this.nextSibling[child])
        if (totals[child]) pending.push(child);
    }
    return sums;
  }

  /** @param {Float64Array} totals @param {number} frame */
  callers(totals, frame) {
    return this.totalByFrame(totals, (node) =>
      this.frame[node] === frame ? this.frame[this.parent[node]] : -1,
    );
  }

  /** @param {Float64Array} totals @param {number} frame */
  callees(totals, frame) {
    return this.totalByFrame(totals, (node) =>
      this.frame[this.parent[node]] === frame ? this.frame[node] : -1,
    );
  }

  /**
   * The weight of the stacks that hold a match.
   * @param {Float64Array} own
   * @param {Uint8Array} matches
   */
  matchedWeight(own, matches) {
    const isUnder = new Uint8Array(this.size);
    let sum = 0;
    for (let node = 1; node < this.size; node++) {
      isUnder[node] = isUnder[this.parent[node]] | matches[this.frame[node]];
      if (isUnder[node]) sum += own[node];
    }
    return sum;
  }
}
