import type { Progress } from "../runner/run/schedule.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

/** Shows progress while `work` runs: one live line on a terminal, and elsewhere a plain line for each step. */
export async function withProgress<T>(work: (onProgress: (progress: Progress) => void) => Promise<T>): Promise<T> {
  const { stderr } = process;
  let latest: Progress | undefined;
  if (!stderr.isTTY || process.env.TERM === "dumb") {
    return work((progress) => {
      if (progress.step !== latest?.step) {
        process.stdout.write(`[${progress.done}/${progress.total}] ${progress.step}\n`);
      }
      latest = progress;
    });
  }

  const startedAt = performance.now();
  const timer = setInterval(() => {
    const ms = performance.now() - startedAt;
    const state = latest ? `${latest.done}/${latest.total} scenarios: ${latest.step}` : "reaching the target";
    const line = `${FRAMES[Math.floor(ms / 80) % FRAMES.length]} ${(ms / 1000).toFixed(1)} s  ${state}`;
    stderr.write(`\r${line.slice(0, (stderr.columns || 80) - 1)}\x1b[K`);
  }, 80);
  try {
    return await work((progress) => {
      latest = progress;
    });
  } finally {
    clearInterval(timer);
    stderr.write("\r\x1b[K");
  }
}
