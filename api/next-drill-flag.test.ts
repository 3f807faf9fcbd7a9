import { expect } from "vitest";
import { withHabits } from "../testing/drills.ts";
import { test } from "../testing/machine.ts";
import { drill } from "./drill.ts";

test("--clock is suggested for a client that goes by the real clock, and only until it is given", async () => {
  const options = { command: withHabits("real-clock"), only: ["client.margin"] };
  const [without, given] = await Promise.all([drill(options), drill({ ...options, clock: "true" })]);
  expect(without.nextSetting).toMatchObject({ name: "--clock", musts: [], shoulds: ["client.margin"] });
  expect(given.nextSetting).toBeUndefined();
}, 60_000);
