import { expect, test } from "vitest";
import { resolveSettings } from "../config/settings.ts";
import { changedAt, paddableIn, padded } from "./padding.ts";

test("no text is padded that its schema limits, or that says whom a call reaches", () => {
  const body = { short: "a b", kind: "a b", mail: "a b", to: ["a b"], roomy: "a b", free: "a b" };
  const properties = {
    short: { maxLength: 500 },
    kind: { enum: ["a b"] },
    mail: { format: "email" },
    roomy: { maxLength: 1_000_000 },
  };
  const settings = resolveSettings({ contract: "generic" }, ".");
  const addressing = { ...settings.addressing, guarded: "/to" };
  expect(paddableIn({ ...settings, addressing, schema: { properties } }, body, "marker")).toEqual(["/roomy", "/free"]);
});

test("a padded text keeps its start, and a change to it is of one character", () => {
  const body = padded({ note: "hi" }, "/note");
  expect([body.note.length, body.note.slice(0, 3)]).toEqual([256 * 1024, "hi "]);
  const { note } = changedAt(body, "/note", 1);
  expect([note.slice(0, -1) === body.note.slice(0, -1), note === body.note]).toEqual([true, false]);
});
