// Works until the file "stop" exists, then a little more from another line, and exits at once.
'use strict';
const fs = require('fs');

function work(rounds) {
  let x = 0;
  while (rounds--) x = (x + rounds) & 255;
  return x;
}

function step() {
  while (!fs.existsSync('stop'))
    work(2e6);

  // These samples are read only after the process has gone.
  work(2e6);
  process.exit();
}

fs.writeFileSync('pid', `${process.pid}`);
step();
