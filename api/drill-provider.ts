import { hash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { Problem, reasonOf } from "../base/problem.ts";
import type { ProviderModule } from "../runner/drill/formats/format.ts";
import { payouts } from "../runner/drill/formats/payouts.ts";
import { stripe } from "../runner/drill/formats/stripe.ts";
import type { Report } from "../runner/verdict/report.ts";
import { contractHeading } from "../runner/verdict/rules.ts";
import type { Contract } from "../spec/contract.ts";
import { loadContract } from "../spec/load.ts";
import { checkedModule } from "./provider-module.ts";

export { serveProvider as startPayouts } from "../runner/drill/server.ts";

/** A bundled name, the path of a module, or the module itself. */
export type ProviderChoice = string | ProviderModule;

export interface DrillProvider {
  format: ProviderModule;
  contract: Contract;
  /** Differs between providers, so that one's baseline is refused for another. */
  heading: Report["contract"];
}

function providerOf(format: ProviderModule, name: string, source: string, code: string = ""): DrillProvider {
  const contract: Contract = {
    ...loadContract("payouts").contract,
    name,
    source,
    retention: { seconds: format.keyLifetimeSeconds, bound: "exact" },
    levels: format.requiresRetryAfter ? {} : { "client.retry-after": "should" },
  };
  const heading = contractHeading(contract);
  return { format, contract, heading: code ? { ...heading, digest: hash("sha256", heading.digest + code) } : heading };
}

function ownProvider(module: unknown, source: string, code?: string): DrillProvider {
  const format = checkedModule(module, source);
  return providerOf(format, `${format.name} (custom)`, source, code);
}

export async function loadProvider(choice: ProviderChoice = "payouts"): Promise<DrillProvider> {
  if (typeof choice !== "string") return ownProvider(choice, "a module");
  if (choice.toLowerCase() === "stripe") return providerOf(stripe, "stripe", "Stripe API v1, transfers");
  if (choice.toLowerCase() === "payouts") {
    const { contract } = loadContract("payouts");
    return { format: payouts, contract, heading: contractHeading(contract) };
  }
  const file = resolve(choice);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) {
    throw new Problem(`There is no provider "${choice}". Name payouts, stripe, or the path of a JavaScript module.`);
  }
  const loaded = await import(pathToFileURL(file).href).catch((error) => {
    throw new Problem(`The provider ${choice} cannot be loaded as a JavaScript module: ${reasonOf(error)}`);
  });
  return ownProvider(loaded.default ?? loaded, basename(file), readFileSync(file, "utf8").replaceAll("\r\n", "\n"));
}
