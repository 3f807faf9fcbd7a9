import { expect } from "vitest";
import { reportFiles } from "../api/report-files.ts";
import { test } from "../testing/machine.ts";
import { OPERATIONS, SHOP, shopService } from "../testing/shop-service.ts";
import { runService } from "../testing/targets.ts";
import { checkBaseline, readBaseline } from "./baseline.ts";
import { gate } from "./gate.ts";

const runShop = (ignoresKeyOn, config) =>
  runService((sinkUrl) => shopService(sinkUrl, { ignoresKeyOn }), { ...SHOP, ...config }, { only: ["carrier"] });
const blockersOf = (report, baseline) =>
  gate(report, { baseline }).gate.blockers.map(({ operation, rule }) => `${operation} ${rule}`);

test("every output names the operation of a failure", async () => {
  const files = reportFiles(gate(await runShop("refund")));
  expect(JSON.parse(files["report.json"]).gate.blockers).toMatchObject([
    { rule: "carrier.header", operation: "refund" },
  ]);
  expect(files["report.md"]).toContain("| carrier.header | pass | fail | pass |");
  expect(files["report.html"]).toMatch(/href="#refund:carrier.header".*id="refund:carrier.header" open/s);
  expect(files["junit.xml"].match(/name="([^"]+)" time="[^"]+"><failure/g)).toEqual([
    expect.stringContaining("refund:carrier.header"),
  ]);
});

test("a failure that is known in one operation is new in another, and an operation that is gone closes the gate", async ({
  file,
}) => {
  const [refund, deleting, fewer] = await Promise.all([
    runShop("refund"),
    runShop("delete"),
    runShop("refund", { operations: { refund: OPERATIONS.refund, delete: OPERATIONS.delete } }),
  ]);
  const baseline = readBaseline(file("baseline.json", gate(refund)));
  expect(gate(refund, { baseline }).gate).toEqual({ exitCode: 0, blockers: [], known: ["refund:carrier.header"] });
  expect(blockersOf(deleting, baseline)).toEqual(["refund carrier.header", "delete carrier.header"]);
  expect(blockersOf(fewer, baseline)).toEqual(["charge carrier.header"]);
});

test("a baseline of a lone request stands for the first operation, and other terms are refused", async ({ file }) => {
  const [lone, all, changed] = await Promise.all([
    runShop("charge", { operations: undefined, request: OPERATIONS.charge }),
    runShop("charge"),
    runShop("charge", { operations: { ...OPERATIONS, delete: { ...OPERATIONS.delete, levels: { key: "must" } } } }),
  ]);
  const baseline = readBaseline(file("baseline.json", gate(lone)));
  checkBaseline(baseline, all);
  expect(gate(all, { baseline }).gate).toMatchObject({ exitCode: 0, known: ["charge:carrier.header"] });
  expect(() => checkBaseline(all, changed)).toThrow("other terms for delete");
  expect(() => checkBaseline(all, lone)).toThrow("this one has none");
});
