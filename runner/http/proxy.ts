import type { Agent, AgentOptions } from "node:http";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { getProxyForUrl } from "proxy-from-env";
import { Problem } from "../../base/problem.ts";

/** The agent for the proxy that the environment names for an origin, if it names one. */
export function proxyAgent(origin: string, options: AgentOptions): Agent | undefined {
  const named = getProxyForUrl(origin);
  if (named === "") return undefined;
  // A proxy that is written as host:port speaks plain HTTP, as it does for curl, whatever the target speaks.
  const proxy = Object.values(process.env).includes(named) ? named : named.replace(/^https:/, "http:");
  if (!/^https?:/i.test(proxy) || !URL.canParse(proxy)) {
    throw new Problem("The proxy variable is not an HTTP URL. Write it like http://proxy.example:3128.");
  }
  return origin.startsWith("https:") ? new HttpsProxyAgent(proxy, options) : new HttpProxyAgent(proxy, options);
}
