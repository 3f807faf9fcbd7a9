import { resolve } from "node:path";
import { readOpenApi } from "../../base/document.ts";
import type { JsonObject } from "../../base/json.ts";
import { Problem } from "../../base/problem.ts";
import { Secrets } from "../../base/secrets/secrets.ts";
import { type Addressing, UNADDRESSED } from "../../spec/addressing.ts";
import type { Contract } from "../../spec/contract.ts";
import { loadContract } from "../../spec/load.ts";
import { bodySchema, findOperation } from "../../spec/openapi.ts";
import type { Operation } from "../../spec/operation.ts";
import type { Spec } from "../../spec/read-contract.ts";
import { checkLevels } from "../../spec/rules/select.ts";
import { pushAddressing } from "../../spec/xulo.ts";
import { type App, hideHeaders, resolveApps } from "./apps.ts";
import { specUnder } from "./contract.ts";
import { checkUses, type Dependency, resolveDependencies } from "./dependencies.ts";
import { configsByOperation, withName } from "./operations.ts";
import { checkRequest, withCountedBy } from "./placeholders.ts";
import type { Config } from "./schema.ts";
import { addLiterals, addPassword, spareEvidence } from "./secrets.ts";
import { baseUrl, hookUrl, isLoopback } from "./urls.ts";

/** A config as one of its operations sees it, checked as a whole and joined with its contract. */
export interface Settings {
  /** The operation's, in a config that has `operations`. */
  name?: string;
  config: Config;
  /** Files and commands of the config are taken from here. */
  folder: string;
  /** Both with the config's changes in them. */
  contract: Contract;
  operation: Operation;
  addressing: Addressing;
  /** Of the operation's body, where that is known. */
  schema?: JsonObject;
  /** Empty if a started target may have any port. */
  urls: string[];
  /** The URLs, of the target, its hooks and the sink's mock, that are not loopback. */
  remote: string[];
  /** The target is on loopback, so any field may be changed. */
  isLocal: boolean;
  dependencies: Dependency[];
  apps: [App, ...App[]];
  secrets: Secrets;
}

interface Files {
  contract: Spec;
  openapi?: JsonObject;
}

const filesOf = ({ contract, openapi }: Config, folder: string): Files => ({
  contract: loadContract(contract, folder),
  openapi: openapi ? readOpenApi(resolve(folder, openapi)) : undefined,
});

function settingsOf(config: Config, folder: string, secrets: Secrets, files: Files): Settings {
  const stated = specUnder(config, files.contract);
  const spec = { ...stated, operation: withCountedBy(stated.operation) };
  const { contract, operation } = spec;
  const addressing = pushAddressing(operation, config) ?? UNADDRESSED;
  checkLevels(contract);

  spareEvidence(secrets, spec);
  secrets.add("ONCEPROOF_TLS_PASSPHRASE", config.tls?.passphrase ?? "");
  const apps = resolveApps(config, operation, secrets) as Settings["apps"];
  const hooks = [config.clock, config.effects].filter((hook) => typeof hook === "object" && "url" in hook);
  const helpers = [...(config.setup ?? []), ...(operation.before ?? [])];
  for (const { headers = {} } of [config, config.request ?? {}, ...hooks, ...helpers])
    hideHeaders(headers, "ONCEPROOF", secrets);
  addLiterals(secrets, config, operation, process.env);
  checkRequest(spec, config, addressing, apps);
  const dependencies = resolveDependencies(config);
  for (const dependency of dependencies) addPassword(secrets, dependency);
  checkUses(config, dependencies);

  const { method, path = "/" } = operation;
  const urls = [config.url ?? []].flat().map((url) => baseUrl(url, path));
  if (new Set(urls).size < urls.length) throw new Problem("`url` lists one URL twice. List each replica once.");
  const hookUrls = hooks.map(({ url }) => hookUrl(url, urls[0] ?? "http://127.0.0.1", "hook URL"));
  const document = files.openapi ?? spec.document;
  const described = findOperation(document, method, path);
  const schema = described && bodySchema(document, described);
  const forward = typeof config.sink === "object" ? config.sink.forward : undefined;
  const remote = [...urls, ...hookUrls, ...(forward ? [baseUrl(forward, "/", "`sink.forward` URL")] : [])].filter(
    (url) => !isLoopback(url),
  );
  return {
    config,
    folder,
    contract,
    operation,
    addressing,
    schema,
    urls,
    remote,
    isLocal: urls.every(isLoopback),
    dependencies,
    apps,
    secrets,
  };
}

/** `secrets` may have the config's variables already, and gets all else that must stay out of the outputs. */
export function resolveSettings(config: Config, folder: string, secrets: Secrets = new Secrets()): Settings {
  return settingsOf(config, folder, secrets, filesOf(config, folder));
}

/** The settings of each operation of a config. */
export function resolveOperations(config: Config, folder: string, secrets: Secrets): [Settings, ...Settings[]] {
  const files = filesOf(config, folder);
  return configsByOperation(config).map(([name, own]) =>
    withName(name, (): Settings => ({ name, ...settingsOf(own, folder, secrets, files) })),
  ) as [Settings, ...Settings[]];
}
