import { linkFiles, readYaml, type Source, validate } from "../base/document.ts";
import { ExactNumber } from "../base/exact-number.ts";
import { isObject, type JsonObject, mapScalars } from "../base/json.ts";
import { Problem } from "../base/problem.ts";
import { type Contract, contractSchema } from "./contract.ts";
import { type Operation, operationSchema } from "./operation.ts";
import { getContractRole } from "./scalar-roles.ts";

/** A contract, with the operation that it is tested on and the OpenAPI document that states them. */
export interface Spec {
  contract: Contract;
  operation: Operation;
  document: JsonObject;
}

export const BLOCK = "x-idempotency";

export const blockSchema = contractSchema.extend({ request: operationSchema.prefault({}) });

export function readBlock(source: Source): Pick<Spec, "contract" | "operation"> {
  const { request: operation, ...terms } = validate(blockSchema, source);
  // The terms are digested with JSON.stringify, which throws on a bigint.
  const contract = mapScalars(terms as JsonObject, (scalar) =>
    typeof scalar === "bigint" ? new ExactNumber(String(scalar)) : scalar,
  ) as Contract;
  return { contract, operation };
}

/** A contract and its operation as a document states them. */
export const blockOf = ({ contract, operation }: Pick<Spec, "contract" | "operation">): JsonObject =>
  ({ ...contract, request: operation }) as JsonObject;

export function readContract(file: string): Spec {
  const { data: document, locate } = readYaml(file, "contract", (keys) => getContractRole(keys, BLOCK));
  if (!isObject(document) || document[BLOCK] === undefined) {
    throw new Problem(`${file} has no ${BLOCK} block at its top level. Add one, or use \`contract: generic\`.`);
  }
  linkFiles(document, file);
  return { ...readBlock({ data: document[BLOCK], locate: (path) => locate([BLOCK, ...path]) }), document };
}
