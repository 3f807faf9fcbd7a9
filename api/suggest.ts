import type { OpenAPIV3_1 } from "openapi-types";
import { stringify } from "yaml";
import { type JsonObject, merge } from "../base/json.ts";
import { EXACT_NUMBER_OPTIONS } from "../base/yaml-scalars.ts";
import type { Settings } from "../runner/config/settings.ts";
import type { Report } from "../runner/verdict/report.ts";
import { BLOCK, blockOf } from "../spec/read-contract.ts";

/**
 * The contract that a target was seen to follow, as an OpenAPI file. Only scenarios that passed have a say in it, so
 * a fault never becomes a term. A rule that did not pass is kept as advice.
 */
export function suggestContract(
  { name, contract, operation, secrets }: Settings,
  report: Report,
  observed: JsonObject,
): string {
  const { levels, source, ...stated } = blockOf({ contract, operation });
  const advice = report.rules.filter(
    ({ level, status, operation: of }) =>
      of === name && level === "should" && (status === "fail" || status === "untested"),
  );
  const terms = merge(stated, {
    ...observed,
    name: "suggested",
    source: `What ${report.target} was seen to do on ${report.startedAt.slice(0, 10)}`,
    levels: Object.fromEntries(advice.map(({ id }) => [id, "should"])),
  });
  const document: OpenAPIV3_1.Document = {
    openapi: "3.1.0",
    info: { title: "Idempotency contract", version: "1" },
    paths: {},
  };
  const heading = [
    "# Suggested by onceproof. Check each term against what you promise, and then name this file as `contract:`.",
    "# How long keys are kept cannot be seen in one run. To test it, add: retention: { seconds: 86400, bound: at-least }",
    ...advice.map(
      ({ id, status }) =>
        `# ${id} ${status === "fail" ? "failed" : "was not tested"}, so \`levels\` keeps it a should.`,
    ),
  ];
  const yaml = stringify(
    { ...document, [BLOCK]: secrets.hideIn(terms) },
    { ...EXACT_NUMBER_OPTIONS, aliasDuplicateObjects: false },
  );
  return `${heading.join("\n")}\n${yaml}`;
}
