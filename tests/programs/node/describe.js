// Writes a stack as one line, the same way for V8's account of it and for hwprof's.
// Usage: node describe.js PROFILE.pb.gz. Prints each stack of that profile, and its samples.
'use strict';
const { basename } = require('path');

// V8 names node's own functions after properties that they were given later.
const describe = (frames) => frames.map(({ name, file, line }) =>
  `${file.startsWith('node:') ? '' : name}@${basename(file)}:${line}`).join(';');

function main() {
  for (const { count, frames } of require('./pprof.js')(process.argv[2])) {
    const kept = frames.filter(({ object, file, name }) =>
      !object && (file || /^\[(unknown|truncated)/.test(name)));
    // Where several functions have one name, hwprof adds their places to it.
    const plain = kept.map((frame) => ({ ...frame, name: frame.name.replace(/ \(.*\)$/, '') }));

    console.log(`${describe(plain)}; ${count}`);
  }
}

module.exports = describe;
if (require.main === module) main();
