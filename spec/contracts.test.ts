import { readFileSync } from "node:fs";
import { Validator } from "@seriousme/openapi-schema-validator";
import { describe, expect } from "vitest";
import { clientFaults } from "../reference-client/faults.ts";
import { faults } from "../reference-server/faults/all.ts";
import { schemaCheck } from "../runner/bodies/schema.ts";
import { refusalsOf } from "../runner/scenario/reply.ts";
import { generated } from "../scripts/generated.ts";
import { clientDrills } from "../suites/client/all.ts";
import { sdkScenarios } from "../suites/sdk/all.ts";
import { serverScenarios } from "../suites/server/all.ts";
import { exec, ROOT, test } from "../testing/machine.ts";
import { faultyServices } from "../testing/recovery/catalogue.ts";
import { faultySdks } from "../testing/sdks/catalogue.ts";
import { tokenScoped } from "../testing/shop-service.ts";
import { bundled } from "./bundled.ts";
import { loadContract } from "./load.ts";
import { blockSchema } from "./read-contract.ts";
import { catalogue } from "./rules/catalogue.ts";

describe.each(Object.entries(bundled))("the %s contract", (name, { contract, document }) => {
  test("is valid OpenAPI 3.1", async () => {
    const validator = new Validator();
    expect(await validator.validate(structuredClone(document))).toEqual({ valid: true });
    expect(validator.version).toBe("3.1");
  });

  test("has its file's name, names its source, and fits the published JSON Schema", () => {
    expect(contract).toMatchObject({ name, source: expect.any(String) });
    const fits = schemaCheck(JSON.parse(generated()["spec/contract.schema.json"]));
    expect(fits(document)).toBe(true);
    expect(fits({ "x-idempotency": { ...contract, retention: { hours: 24 } } })).toBe(false);
  });

  test("has each of its texts written once, and in no source file", async () => {
    const source = readFileSync(`${ROOT}spec/${name}.openapi.yaml`, "utf8");
    for (const { text } of refusalsOf(contract).filter(({ text }) => text)) {
      expect(source.split(text)).toHaveLength(2);
      const { stdout } = await exec(
        "grep",
        ["-rlF", "--include=*.ts", "--exclude=*.test.ts", text, "runner", "suites", "reference-server", "spec"],
        { cwd: ROOT },
      );
      expect(stdout).toBe("");
    }
  });
});

test.for(Object.entries(generated()))("%s is up to date (npm run generate)", ([path, text]) => {
  expect(readFileSync(ROOT + path, "utf8")).toBe(text);
});

test("every rule has a scenario and a fault, and each of those a rule", () => {
  const ids = new Set(catalogue().map(({ id }) => id));
  expect(new Set([...serverScenarios, ...clientDrills, ...sdkScenarios].map(({ rule }) => rule))).toEqual(ids);
  expect(
    new Set([...faults, ...faultyServices, tokenScoped, ...clientFaults, ...faultySdks].map(({ rule }) => rule)),
  ).toEqual(ids);
});

test("every rule names a clause that a contract can have", () => {
  const sections = Object.keys(blockSchema.shape);
  expect(catalogue().filter(({ clause }) => !sections.includes(clause.split(".")[0]))).toEqual([]);
});

test("a mistake in a contract is named with its line", ({ file }) => {
  const path = file(
    "api.yaml",
    "openapi: 3.1.0\nx-idempotency:\n  name: mine\n  key: { header: K }\n  otherBody:\n    stats: 422\n",
  );
  expect(() => loadContract(path)).toThrow(`${path}:6: unknown key "otherBody.stats"`);
  expect(() => loadContract(file("plain.yaml", "openapi: 3.1.0"))).toThrow("has no x-idempotency block");
  expect(() => loadContract("stirpe")).toThrow(/no contract "stirpe".*stripe/);
});
