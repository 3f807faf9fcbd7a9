import { expect } from "vitest";
import { ONCEPROOF, test } from "../testing/machine.ts";
import { PASSWORD } from "../testing/postgres.ts";

test("the built command names a failing `sql`, and shows no password", async ({
  cli,
  file,
  newDatabase,
  startRedis,
}) => {
  const config = file("onceproof.json", {
    start: `${ONCEPROOF} serve --port $PORT --store $STORE`,
    dependencies: { DB: await newDatabase(), STORE: (await startRedis()).store },
    effects: { sql: "select count(*) from missing where reference = $1" },
  });
  const { code, output } = await cli(["run", "--config", config]);
  expect(output).toContain('`effects.sql` failed on DB: relation "missing" does not exist');
  expect(output).not.toContain(PASSWORD);
  expect(code).toBe(2);
});
