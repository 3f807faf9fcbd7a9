import { here, row, seconds, times } from "./measure.ts";
import { named, runOn } from "./recovery.ts";
import { withPostgres } from "./stores.ts";

const IN_MEMORY = {
  start: `node ${here("peers/many-operations.js")}`,
  dependencies: undefined,
  restart: false,
  clock: undefined,
};

const TARGETS = [
  ["keys in memory, and a sink", "forwarded-key", IN_MEMORY],
  ["the Postgres example, forwarded-key, with all faults", "forwarded-key", {}],
  ["the Postgres example, one-transaction, with all faults", "one-transaction", {}],
];

export const operations = () =>
  withPostgres(async (postgres) => {
    for (const [about, name, changes] of TARGETS) {
      const withOperations = async (count) => {
        const each = (request) =>
          Array.from({ length: count }, (_, at) => [`order${at}`, { ...request, path: `/orders${at}` }]);
        const change = ({ request }) => ({
          ...changes,
          request: undefined,
          operations: Object.fromEntries(each(request)),
        });
        const { ms, report } = await runOn(postgres, named(name), { change });
        if (report.verdict !== "pass") throw new Error(`${count} operations on ${about} got ${report.verdict}.`);
        return ms;
      };
      const [one, ten] = [await withOperations(1), await withOperations(10)];
      const seen = `${times(ten / one)} the time (${seconds(one)}, then ${seconds(ten)})`;
      row(`Ten operations against one: ${about}`, seen, "at most 3x", ten <= 3 * one);
    }
  });
