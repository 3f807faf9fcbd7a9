import { unescape as percentDecode } from "node:querystring";
import { Problem } from "../../base/problem.ts";
import type { Contract } from "../../spec/contract.ts";
import type { Operation } from "../../spec/operation.ts";
import { placeholdersIn } from "../../spec/template.ts";

function withoutParameter(path: string, name: string): string {
  const [, route = "", query = ""] = /^([^?]*)\??(.*)$/.exec(path) ?? [];
  const kept = query.split("&").filter((pair) => pair !== "" && percentDecode(pair.replace(/=.*/, "")) !== name);
  return kept.length > 0 ? `${route}?${kept.join("&")}` : route;
}

/** The operation with paths that are ready for a key. The key is the scenario's to set, even where a query has an example. */
export function withKeyedPaths(operation: Operation, { key }: Contract): Operation {
  const ready = { ...operation };
  for (const name of ["path", "otherPath"] as const) {
    const path = operation[name];
    if (path === undefined) continue;
    if (key.path !== undefined && !placeholdersIn(path.replace(/\?.*/, "")).has(key.path)) {
      throw new Problem(
        `\`key.path\` is ${key.path}, so \`request.${name}\` needs {{${key.path}}} before any "?". ` +
          "For a key in the query, set `key.query`.",
      );
    }
    if (key.query !== undefined) ready[name] = withoutParameter(path, key.query);
  }
  return ready;
}
