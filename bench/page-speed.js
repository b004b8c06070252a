// Times an exported page in headless Chromium: node bench/page-speed.js PAGE.html
// Each figure runs from the input until the next frame has been drawn.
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

// Runs in the page.
async function measure() {
  const drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const press = (id, key) =>
    document.getElementById(id).dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));

  const type = (input, text) => {
    input.value = text;
    input.dispatchEvent(new Event("input"));
  };
  const actions = {
    zoom: (i) => (i % 2 ? ["Escape"] : ["ArrowDown", "Enter"]).map((key) => press("flame", key)),
    invert: () => press("flame", "i"),
    range: (i) => press("timeline", i % 2 ? "-" : "+"),
    search: (i) => type(document.getElementById("search"), "aeiou"[i % 5]),
  };
  while (!document.querySelector(".is-ready")) await drawn();
  await drawn();
  const lines = [`load ${performance.now().toFixed()} ms`];
  for (const [name, act] of Object.entries(actions)) {
    const times = [];
    for (let i = 0; i < 20; i++) {
      const start = performance.now();
      act(i);
      await drawn();
      times.push(performance.now() - start);
    }
    times.sort((a, b) => a - b);
    lines.push(`${name} ${times[10].toFixed()} ms, at worst ${times[19].toFixed()}`);
  }
  return lines.join("\n");
}

async function main() {
  const { targetId } = await call("Target.createTarget", { url: "about:blank" });
  const { sessionId } = await call("Target.attachToTarget", { targetId, flatten: true });
  await new Promise((done) => setTimeout(done, 3000)); // Chromium is still busy starting.
  await call("Page.navigate", { url: pathToFileURL(process.argv[2]).href }, sessionId);
  const expression = `(${measure})()`;
  const { result } = await call("Runtime.evaluate", { expression, awaitPromise: true }, sessionId);
  console.log(result.value ?? result.description);
  call("Browser.close");
}

main();
