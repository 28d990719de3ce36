// Each case runs in a fresh process, so one case's type feedback cannot slow the next.
// process.cpuUsage() is the whole process (GC threads too), in microseconds.
const assert = require("node:assert");
const { execFileSync } = require("node:child_process");
const { SyncWaterfallHook, AsyncSeriesWaterfallHook } = require("tapable");

const f = (x) => x * 3 + 7;
const cpu = () => { const u = process.cpuUsage(); return (u.user + u.system) * 1000; };

function pair(Hook, n, tap) {
  return [0, 1].map(() => {
    const hook = new Hook(["x"]);
    for (let i = 0; i < n; i++) tap(hook, `p${i}`);
    return hook;
  });
}

const cases = {
  "tapable/sync"(n) {
    const [start, end] = pair(SyncWaterfallHook, n, (h, name) => h.tap(name, (x) => x + 1));
    return (x) => end.call(f(start.call(x)));
  },
  // Taps that are different functions, as real plugins are.
  "tapable-distinct/sync"(n) {
    let id = 0;
    const [start, end] = pair(SyncWaterfallHook, n, (h, name) => h.tap(name, new Function("x", `return x + 1 // ${id++}`)));
    return (x) => end.call(f(start.call(x)));
  },
  "tapable/async"(n) {
    const [start, end] = pair(AsyncSeriesWaterfallHook, n, (h, name) => h.tapPromise(name, async (x) => x + 1));
    return async (x) => end.promise(f(await start.promise(x)));
  },
};

function loop(call, calls) { let sum = 0; for (let x = 0; x < calls; x++) sum += call(x); return sum; }
async function loopAsync(call, calls) { let sum = 0; for (let x = 0; x < calls; x++) sum += await call(x); return sum; }

async function bench(name, n) {
  const call = cases[name](n);
  const [run, calls] = name.endsWith("/async") ? [loopAsync, 2000] : [loop, 100000];
  const want = (3 * calls * (calls - 1)) / 2 + calls * (7 + 4 * n);
  let best = Infinity;
  for (let sample = 0; sample < 100; sample++) {
    const start = cpu();
    const sum = await run(call, calls);
    best = Math.min(best, cpu() - start);
    assert.strictEqual(sum, want);
  }
  console.log(`${name}-${n}`, (best / calls).toFixed(2));
}

if (process.argv[2]) bench(process.argv[2], Number(process.argv[3]));
else for (const name in cases) for (const n of [1, 5])
  execFileSync(process.execPath, [__filename, name, String(n)], { stdio: "inherit" });
