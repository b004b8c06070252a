// Makes function after function, all alike, and has each collected soon after it has run, so that
// the next ones take its addresses. The digit in its name says how deep in the stack it runs.
// It begins when the file "go" exists. At the end it makes the file "done", and stays for a minute.
// Usage: node --allow-natives-syntax --expose-gc churn.js MILLISECONDS
'use strict';
const fs = require('fs');
const vm = require('vm');

// A sample in made(9) below has no such frame, and is not judged.
function nest(depth, made, n) {
  return depth ? nest(depth - 1, made, n) + 1 : made(n);
}

// Each chooses a tier, and gives a number of rounds that takes a few milliseconds in it.
const tiers = [
  (made) => (%NeverOptimizeFunction(made), 2e5),
  (made) => (%NeverOptimizeFunction(made), %CompileBaseline(made), 5e5),
  (made) => (%PrepareFunctionForOptimization(made), made(9), %OptimizeFunctionOnNextCall(made), 3e6),
];

// Works a little, so that the recorder has samples by which to find this script.
function waitForGo() {
  const neverChanged = new Int32Array(new SharedArrayBuffer(4));

  while (!fs.existsSync('go')) {
    if (process.uptime() > 120) throw new Error('the file "go" was not made');
    for (let i = 0; i < 1e5; i++);
    Atomics.wait(neverChanged, 0, 0, 20);
  }
}

%NeverOptimizeFunction(nest);
%NeverOptimizeFunction(waitForGo);
gc(); // Two collections move nest to the old generation, where it stays.
gc();
waitForGo();

const start = process.cpuUsage();

for (let round = 100000; process.cpuUsage(start).user < process.argv[2] * 1000; round++) {
  const digit = round % 7;
  const made = vm.runInThisContext(
    `(function made${digit}(n) { let x = 0; while (n--) x = (x + n) & 255; return x; }) // ${round}`,
    { filename: 'made.js' });

  nest(digit, made, tiers[round % tiers.length](made));
  if (round % 2) gc();
}
fs.writeFileSync('done', '');
setTimeout(() => {}, 60000);
