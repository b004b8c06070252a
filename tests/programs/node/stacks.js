// Works in many kinds of call, in each of V8's tiers and in a second thread. Wherever it works, it
// appends V8's own account of its stack to the file "expected". Then it makes the file "done", and
// stays for some minutes, so that its memory can be read however far behind the recorder is.
// Usage: node --allow-natives-syntax --min-semi-space-size=64 stacks.js [FILE TO WAIT FOR]
'use strict';
const fs = require('fs');
const vm = require('vm');
const { Worker, isMainThread, parentPort } = require('worker_threads');
const describe = require('./describe.js');

const OPTIMIZED = 1 << 4; // In the status of a function.
const state = { rounds: 0, hook: null };

function tell() {
  const holder = {};

  Error.stackTraceLimit = Infinity;
  Error.prepareStackTrace = (_, sites) => sites;
  // Often enough for dozens of samples to fall in V8's native code. One call each would get about two.
  for (let i = 0; i < 100; i++) Error.captureStackTrace(holder, tell);
  const frames = holder.stack.filter((site) => site.getFileName() && !site.isAsync()).map((site) => ({
    name: site.getFunctionName() ?? '(anonymous)', file: site.getFileName(), line: site.getLineNumber(),
  }));
  Error.prepareStackTrace = undefined;
  fs.appendFileSync('expected', `${describe(frames.reverse())};\n`);
}

// It is on one line, so that all its samples have the line that V8 tells of.
function spin() { if (state.rounds) { state.hook?.(); tell(); for (let i = 0; i < state.rounds; i++); } return 1; }

// Each tier gets a copy of this, with other line numbers.
function makeCalls(spin, tell) {
  class Shape {
    constructor() {
      this.sides = spin();
    }
    measure() {
      return spin() + this.sides;
    }
  }
  const holder = {};
  holder.inferred = function () {
    return spin();
  };
  function größe𝒜(depth) {
    return depth ? größe𝒜(depth - 1) + 1 : spin();
  }
  function* generate() {
    yield spin();
  }
  function element() {
    return spin();
  }
  function compare() {
    return spin();
  }
  const serialized = { toJSON() { return spin(); } };
  function inner() {
    return spin() + 1;
  }
  function middle() {
    let sum = 0;
    for (let i = 0; i < 2; i++) {
      sum +=
        inner();
    }
    return sum;
  }
  function shallow() {
    return inner() + 1;
  }
  function manyCalls() {
    new Shape().measure();
    holder.inferred(1, 2);
    größe𝒜(2);
    generate().next();
    [1].map(element);
    [2, 1].sort(compare);
    JSON.stringify(serialized);
    return middle();
  }
  function givenUp() {
    return shallow() +
      shallow();
  }
  function mix(x, n) { if (n < 0) tell(); for (let i = 0; i < n; i++) x = (x * 31 + i) & 0xfffff; return x; }
  function mixing(n) {
    return mix(1, n) + 1;
  }
  const inlined = [Shape, Shape.prototype.measure, holder.inferred, größe𝒜, generate, element, compare,
                   serialized.toJSON, inner, middle, shallow, mix];
  return { outermost: [manyCalls, givenUp, mixing], inlined };
}

// Each is given the functions when they have run a few times.
const tiers = {
  interpreted() {},
  baseline({ outermost, inlined }) {
    for (const called of [...outermost, ...inlined]) %CompileBaseline(called);
  },
  turbofan({ outermost }) {
    for (const called of outermost) %OptimizeFunctionOnNextCall(called);
  },
};
if (process.config.variables.v8_enable_maglev)
  tiers.maglev = ({ outermost }) => outermost.forEach((called) => %OptimizeMaglevOnNextCall(called));

function runTier(name, index) {
  const source = `(${makeCalls}) // ${name}`;
  const calls = vm.runInThisContext(source, { filename: `${name}.js`, lineOffset: index })(spin, tell);
  const [manyCalls, givenUp, mixing] = calls.outermost;
  const isOptimized = name === 'turbofan' || name === 'maglev';

  // Maglev's code has lines only at calls, and mix() makes none while it works.
  if (name === 'maglev') calls.outermost.pop();
  for (const called of [...calls.outermost, ...calls.inlined]) {
    if (isOptimized) %PrepareFunctionForOptimization(called);
    else %NeverOptimizeFunction(called);
  }
  for (let step = 0; step < 6; step++) {
    const isLast = step === 5;

    if (step === 4) tiers[name](calls);
    if (isLast && isOptimized && !calls.outermost.every((called) => %GetOptimizationStatus(called) & OPTIMIZED))
      throw new Error(`${name} has not compiled them`);
    state.rounds = isLast ? 1e6 : 0;
    manyCalls();
    // The first call goes on in code that has been given up, and the second in the interpreter.
    state.hook = () => %DeoptimizeFunction(givenUp);
    givenUp();
    state.hook = null;
    if (calls.outermost.includes(mixing)) mixing(isLast ? (isOptimized ? 2e7 : 1e6) : step ? 3 : -1);
  }
}

async function afterAwait() {
  await null;
  spin();
}

function work() {
  Object.keys(tiers).forEach(runTier);
  afterAwait();
  new Worker(__filename).on('message', () => fs.writeFileSync('done', ''));
}

%NeverOptimizeFunction(spin);
setTimeout(() => process.exit(), 300000);
if (isMainThread) {
  const waiting = setInterval(() => {
    if (process.argv[2] && !fs.existsSync(process.argv[2])) return;
    clearInterval(waiting);
    work();
  }, 5);
} else {
  state.rounds = 2e6;
  spin();
  parentPort.postMessage('');
}
