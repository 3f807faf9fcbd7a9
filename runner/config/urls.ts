import { Problem } from "../../base/problem.ts";

/** Decided from the text alone, so that nothing is looked up. `URL` has already put an address in its one form. */
export function isLoopback(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\]|\[::ffff:7f\w\w:\w+\])$/.test(new URL(url).hostname);
}

export function parseUrl(text: string, what: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.username || url?.password || (!url?.host && text.includes("@"))) {
    throw new Problem(`The ${what} has credentials in it. Put them in \`apps\` or \`headers\` instead.`);
  }
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new Problem(`The ${what} "${text}" is not an HTTP URL. Write it like http://127.0.0.1:8080.`);
  }
  return url;
}

/** A target's URL with no slash at its end, and without the operation's path if that was pasted too. */
export function baseUrl(text: string, operationPath: string, what: string = "target URL"): string {
  const { origin, pathname, search } = parseUrl(text, what);
  if (search) throw new Problem(`The ${what} has a query. Move it to \`request.path\`.`);
  const path = pathname.replace(/\/+$/, "");
  const isWhole = operationPath.lastIndexOf("/") > 0 && path.endsWith(operationPath);
  return origin + (isWhole ? path.slice(0, -operationPath.length) : path);
}

/** A hook's URL, which may be a path on the target. */
export function hookUrl(text: string, target: string, what: string): string {
  if (text.startsWith("/")) return new URL(target).origin + text;
  parseUrl(text, what);
  return text;
}
