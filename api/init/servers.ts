import { isLoopback } from "../../runner/config/urls.ts";
import { basePathOf, serverUrls } from "../../spec/openapi.ts";
import type { Described, Warn } from "./operations.ts";

const LOCAL = "http://127.0.0.1:8080";

/** A path's own text, with all encoded that a config would refuse or fill in. */
export const pathText = (text: string): string =>
  text.replace(/\p{Cs}/gu, "").replace(/[^!-z|~]/gu, (character) => encodeURIComponent(character));

const isOwn = (url: string): boolean => /^https?:\/\/[^@]*$/.test(url) && URL.canParse(url) && isLoopback(url);

function serverOf({ document, definition }: Described): string {
  const urls = serverUrls(document, definition);
  return urls.find(isOwn) ?? urls[0] ?? "";
}

export interface Target {
  url: string;
  /** What goes between the URL and an operation's path. */
  prefixOf(operation: Described): string;
}

/** A loopback server of the document's, or else loopback with its base path. A run makes real calls, so never its host. */
export function targetFor(operations: Described[], warn: Warn): Target {
  const servers = [...new Set(operations.map(serverOf))];
  const bases = new Set(servers.map(basePathOf));
  const hosts = new Set(servers.flatMap((url) => /^[^/]*\/\/[^/]+/.exec(url) ?? []));
  if (hosts.size > 1)
    warn(
      "The document puts these operations on several hosts, and a config has one `url`. Split it if your test system does too.",
    );
  for (const base of bases)
    if (base.includes("{")) warn(`The server's path ${base} has a variable with no default. Put its value in.`);

  const own = servers.find(isOwn);
  const shared = bases.size === 1 ? [...bases].join("") : "";
  return {
    url: (own ? new URL(own).origin : LOCAL) + pathText(shared),
    prefixOf: (operation) => (bases.size === 1 ? "" : pathText(basePathOf(serverOf(operation)))),
  };
}
