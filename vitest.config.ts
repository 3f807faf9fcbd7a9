import { configDefaults, defineConfig } from "vitest/config";

/** Whole runs on each of many targets, and waits of a minute. */
const LONG = "**/*.long.test.ts";

const shared = {
  hookTimeout: 60_000,
  // In-process targets share their event loop with the runs, so more concurrent tests make correct targets time out.
  maxConcurrency: 4,
  // Most tests wait for the targets that they start, so loading all the code anew for each file would be much of the work.
  isolate: false,
  // Node reads this file at every start, and the tests start thousands of processes that have no use for it.
  env: { NODE_EXTRA_CA_CERTS: "" },
};

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...shared,
          name: "quick",
          exclude: [...configDefaults.exclude, LONG],
          testTimeout: 120_000,
          maxWorkers: 3,
        },
      },
      {
        test: {
          ...shared,
          name: "long",
          include: [LONG],
          testTimeout: 300_000,
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
