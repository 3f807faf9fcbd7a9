import { unescape as percentDecode } from "node:querystring";
import { PLACEHOLDER } from "../spec/template.ts";
import type { Reply, Request } from "./http.ts";

export interface Route {
  method: string;
  /** With `{{name}}` for each parameter. Its query is ignored. */
  path: string;
  answer(request: Request): Promise<Reply>;
}

export interface Match extends Pick<Route, "answer"> {
  params: Request["params"];
}

/** A pattern for the URLs of a path, with a group for each of its parameters. */
function compiled(path: string): { pattern: RegExp; names: string[] } {
  const pieces = path.replace(/\?.*/, "").split(PLACEHOLDER);
  const source = pieces.map((piece, at) => (at % 2 === 1 ? "([^/?]*)" : piece.replace(/\W/g, "\\$&"))).join("");
  return { pattern: new RegExp(`^${source}(?:\\?|$)`), names: pieces.filter((_, at) => at % 2 === 1) };
}

export function router(routes: Route[]): (method: string, url: string) => Match | undefined {
  const all = routes.map((route) => ({ ...route, ...compiled(route.path) }));
  return (method, url) => {
    for (const { method: own, pattern, names, answer } of all) {
      const found = own === (method === "HEAD" ? "GET" : method) && pattern.exec(url);
      if (!found) continue;
      const params = Object.fromEntries(names.map((name, at) => [name, percentDecode(found[at + 1] as string)]));
      return { answer, params };
    }
    return undefined;
  };
}
