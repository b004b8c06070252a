// Usage: node check-calls.js PROFILE.pb.gz TYPESCRIPT
// Checks a profile of the TypeScript compiler against its source, as its own parser reads it. A frame
// is false if its line lies outside every function of its name, or if all the calls on its line are
// to functions known by name, and the next frame is none of them.
'use strict';
const path = require('path');
const [profile, folder] = process.argv.slice(2);
const ts = require(path.resolve(folder));
const file = require('fs').realpathSync(path.join(folder, 'lib/tsc.js'));
const source = ts.createSourceFile(file, ts.sys.readFile(file), ts.ScriptTarget.Latest, true);

const lineOf = (position) => source.getLineAndCharacterOfPosition(position).line + 1;
const extents = new Map(); // By name, of declared functions.
const otherNames = new Set(); // Those that may stand for any function.
const calls = new Map(); // By line: the names that are called, or null for another kind of callee.

function add(map, key, value) {
  map.set(key, [...(map.get(key) ?? []), value]);
}

(function visit(node) {
  const isCall = ts.isCallOrNewExpression(node);

  if (ts.isFunctionDeclaration(node))
    add(extents, node.name.text, [lineOf(node.getStart()), lineOf(node.end)]);
  else if (node.name && ts.isIdentifier(node.name) && ts.isDeclaration(node) &&
           !ts.isPropertyAccessExpression(node) && !ts.isShorthandPropertyAssignment(node))
    otherNames.add(node.name.text);
  if (isCall && ts.isIdentifier(node.expression)) {
    add(calls, lineOf(node.getStart()), node.expression.text);
  } else if (isCall || ts.isSpreadElement(node) || ts.isForOfStatement(node)) {
    for (let line = lineOf(node.getStart()); line <= lineOf(node.expression.end) + 1; line++)
      add(calls, line, null);
  }
  ts.forEachChild(node, visit);
})(source);

const isKnown = (name) => extents.has(name) && !otherNames.has(name);
// Where several functions have one name, hwprof adds their places to it.
const nameOf = (frame) => frame.name.replace(/ \(.*\)$/, '');

function isFalse(frame, next) {
  if (frame.file !== file || !frame.line) return false;
  if (isKnown(nameOf(frame)) &&
      !extents.get(nameOf(frame)).some(([first, last]) => first <= frame.line && frame.line <= last))
    return true;
  if (next?.file !== file || !isKnown(nameOf(next))) return false;
  const called = calls.get(frame.line) ?? [];
  return called.every(isKnown) && !called.includes(nameOf(next));
}

const totals = { samples: 0, complete: 0, withLine: 0, false: 0 };

for (const { count, frames } of require('../../tests/programs/node/pprof.js')(profile)) {
  const scripted = frames.filter((frame) => !frame.object && frame.file);
  const isUnnamed = (frame) => frame.name === '[unknown]' && !frame.object;
  const isCut = (frame) => /^\[(truncated|missing frames)/.test(frame.name);
  const wrong = frames.findIndex((frame, i) => isFalse(frame, frames[i + 1]));

  if (!scripted.length && !frames.some((f) => isUnnamed(f) || isCut(f) || /^Builtins_/.test(f.name)))
    continue;
  totals.samples += count;
  totals.complete += frames.some((frame) => isUnnamed(frame) || isCut(frame)) ? 0 : count;
  totals.withLine += scripted.at(-1)?.line ? count : 0;
  totals.false += wrong < 0 ? 0 : count;
  if (wrong >= 0)
    console.error('false:', frames.slice(wrong, wrong + 4).map((f) => `${f.name}:${f.line}`).join(' > '),
                  `(${count} of depth ${frames.length - wrong})`);
}
console.log(Object.values(totals).join(' '));
