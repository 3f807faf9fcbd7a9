// Loaded into a measured process. It reports its use of CPU and memory when it ends, and when it is asked.
const { writeFileSync, renameSync } = require("node:fs");

function report() {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  const { heapUsed, rss } = process.memoryUsage();
  const usage = { cpuMs: (userCPUTime + systemCPUTime) / 1000, peakMb: maxRSS / 1024, heapUsed, rss };
  writeFileSync(`${process.env.PROBE}.next`, JSON.stringify(usage));
  renameSync(`${process.env.PROBE}.next`, process.env.PROBE);
}

process.on("exit", report).on("SIGUSR2", report);
process.on("SIGHUP", () => {
  globalThis.gc();
  report();
});
