// Times an exported page in headless Chromium: node bench/page-speed.js PAGE.html
// Each figure runs from the input until the next frame has been drawn. Beside it is the CPU time of
// the page's thread, which other work on the machine disturbs far less.
const { spawn } = require("child_process");
const { mkdtempSync, rmSync } = require("fs");
const { tmpdir } = require("os");
const { pathToFileURL } = require("url");

const FLAGS = `--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run
  --disable-background-networking --disable-component-update --disable-sync --window-size=1400,900`;

const home = mkdtempSync(`${tmpdir()}/page-speed-`);
const flags = [
  ...FLAGS.split(/\s+/),
  `--user-data-dir=${home}`,
  "--host-resolver-rules=MAP * ~NOTFOUND",
];
if (process.getuid() === 0) flags.push("--no-sandbox");
const browser = spawn("chromium", flags, { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
browser.on("exit", () => rmSync(home, { recursive: true, maxRetries: 5 }));

const waiting = [];
let unread = "";
browser.stdio[4].on("data", (data) => {
  const messages = (unread + data).split("\0");
  unread = messages.pop();
  for (const { id, result } of messages.map((text) => JSON.parse(text))) waiting[id]?.(result);
});

function call(method, params, sessionId) {
  return new Promise((resolve) => {
    const id = waiting.push(resolve) - 1;
    browser.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
  });
}

const REPEATS = 6;

// These two run in the page.
async function opened() {
  while (!document.querySelector(".is-ready")) await new Promise((done) => setTimeout(done, 10));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now();
}

async function act(name, i) {
  const press = (id, key) =>
    document.getElementById(id).dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const type = (input, text) => {
    input.value = text;
    input.dispatchEvent(new Event("input"));
  };
  const actions = {
    zoom: () => (i % 2 ? ["Escape"] : ["ArrowDown", "Enter"]).map((key) => press("flame", key)),
    invert: () => press("flame", "i"),
    range: () => press("timeline", i % 2 ? "-" : "+"),
    search: () => type(document.getElementById("search"), "aeiou"[i % 5]),
  };
  const start = performance.now();
  actions[name]();
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}

async function main() {
  const { targetId } = await call("Target.createTarget", { url: "about:blank" });
  const { sessionId } = await call("Target.attachToTarget", { targetId, flatten: true });
  const cpuTime = async () => {
    const { metrics } = await call("Performance.getMetrics", {}, sessionId);
    return 1000 * metrics.find(({ name }) => name === "ThreadTime").value;
  };
  const run = async (expression) => {
    const { result } = await call(
      "Runtime.evaluate",
      { expression, awaitPromise: true },
      sessionId,
    );
    return result.value;
  };

  await new Promise((done) => setTimeout(done, 3000)); // Chromium is still busy starting.
  await call("Performance.enable", {}, sessionId);
  await call("Page.navigate", { url: pathToFileURL(process.argv[2]).href }, sessionId);
  console.log(
    `open ${(await run(`(${opened})()`)).toFixed()} ms, CPU ${(await cpuTime()).toFixed()}`,
  );
  for (const name of ["zoom", "invert", "range", "search"]) {
    let [slowest, mostCpu] = [0, 0];
    for (let i = 0; i < REPEATS; i++) {
      const start = await cpuTime();
      slowest = Math.max(slowest, await run(`(${act})("${name}", ${i})`));
      mostCpu = Math.max(mostCpu, (await cpuTime()) - start);
    }
    console.log(`${name} at worst ${slowest.toFixed()} ms, CPU ${mostCpu.toFixed()}`);
  }
  call("Browser.close");
}

main();
