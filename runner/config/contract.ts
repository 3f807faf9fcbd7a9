import jsonpointer from "jsonpointer";
import { sourceOf } from "../../base/document.ts";
import { isObject, type JsonObject, merge, pointerTo } from "../../base/json.ts";
import { writeJson } from "../../base/json-text.ts";
import { Problem } from "../../base/problem.ts";
import { keyPointer } from "../../spec/carriers.ts";
import type { Contract } from "../../spec/contract.ts";
import type { Media, Operation, Signing } from "../../spec/operation.ts";
import { readBlock, type Spec } from "../../spec/read-contract.ts";
import { levelOf, statedLevel } from "../../spec/rules/rule.ts";
import { serverRules } from "../../spec/rules/server.ts";
import { getScheme } from "../../spec/schemes.ts";
import { withKeyedPaths } from "./keyed-paths.ts";
import type { Config } from "./schema.ts";

/** A term that the user states is a promise, so its rules are musts unless the user gives them a level too. */
function withStatedMusts(contract: Contract, override: JsonObject): Contract {
  const given = (isObject(override.levels) ? override.levels : {}) as Contract["levels"];
  const states = (term: string): boolean =>
    (jsonpointer.get(override, `/${term.replace(".", "/")}`) ?? undefined) !== undefined;
  const raised = serverRules
    .filter((rule) => rule.statedBy?.some(states))
    .map((rule) => ({ rule, level: statedLevel(rule.id, given) ?? "must" }))
    .filter(({ rule, level }) => level !== levelOf(rule, contract))
    .map(({ rule, level }) => [rule.id, level]);
  return { ...contract, levels: { ...contract.levels, ...Object.fromEntries(raised) } };
}

/** The encoding and the media type go together, so the last to state either one states both. */
function mediaAmong(...all: (Media | undefined)[]): Media {
  const { encoding, contentType } = all.findLast((one) => one?.encoding ?? one?.contentType) ?? {};
  return { encoding, contentType };
}

function checkRoot({ encoding, body }: Operation, contract: Contract): void {
  if (encoding !== "xml" || !body) return;
  const [[root, content] = [], ...others] = Array.isArray(body) ? [] : Object.entries(body);
  if (root === undefined || others.length > 0 || Array.isArray(content)) {
    throw new Problem("An XML `request.body` has one field, its root element, as in { order: { reference: … } }.");
  }
  if (keyPointer(contract)?.startsWith(`${pointerTo("", root)}/`) === false) {
    throw new Problem(`In XML, \`key.field\` is a pointer into the root element, such as /${root}/requestId.`);
  }
}

/** The contract's own call, less what a config's path or body has made untrue of it. */
function requestUnder(given: Config["request"], stated: Operation): Partial<Operation> {
  const { auth, method, lists, path, recipients } = stated;
  const sign = given?.sign ?? stated.sign;
  if (sign && "run" in sign && !given?.sign) {
    throw new Problem("A contract's file may not run a command. Put `request.sign` in the config.");
  }
  const own = getScheme(sign)?.headers;
  const headers = own ? { ...own, ...stated.headers } : stated.headers;
  const keepsRecipients = writeJson(given?.body ?? {}).includes("{{recipients}}");
  // A call that is counted by its path needs no body, and the contract's own would be wrong for it.
  const isOwn = given?.body ?? given?.marker ?? given?.before ?? (given?.method === "DELETE" || undefined);
  const shape = isOwn ? { auth, method, lists, path, ...(keepsRecipients && { recipients }) } : stated;
  const otherPath = given?.path === undefined ? stated.otherPath : undefined;
  const isSameOtherPath = (given?.otherPath ?? otherPath) === stated.otherPath;
  return {
    ...shape,
    headers,
    sign,
    otherPath,
    otherPathBody: isSameOtherPath ? stated.otherPathBody : undefined,
    ...given,
    ...mediaAmong(stated, given),
    ...(given?.headers && { headers: { ...headers, ...given.headers } }),
  };
}

/** The contract's terms for the key, less the carriers that a config has replaced. */
function keyUnder(override: JsonObject, sign: Signing | undefined, stated: Contract["key"]): Contract["key"] {
  const key = getScheme(sign)?.key ?? stated;
  const { header, field, query, quoted, ...limits } = key;
  return isObject(override.key) && override.key.path ? limits : key;
}

/** The contract and its operation as this config has them. */
export function specUnder({ override = {}, request }: Pick<Config, "override" | "request">, stated: Spec): Spec {
  const key = keyUnder(override, request?.sign, stated.contract.key);
  const own = requestUnder(request, stated.operation);
  const media = mediaAmong(own, override.request as Media | undefined);
  const data = merge({ ...stated.contract, key, request: { ...own, ...media } }, override);
  const { contract, operation } = readBlock(sourceOf(data, "The config's `override`"));
  checkRoot(operation, contract);
  return { ...stated, contract: withStatedMusts(contract, override), operation: withKeyedPaths(operation, contract) };
}
