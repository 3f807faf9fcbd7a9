import { isDeepStrictEqual } from "node:util";
import { isContainer, isObject, places } from "../base/json.ts";
import { describeSeconds } from "../base/time.ts";
import type { Config } from "../runner/config/schema.ts";
import { DEFAULT_SINK_TERMS, mergeSinkTerms } from "../runner/config/sink-options.ts";
import { contractHeading } from "../runner/verdict/rules.ts";
import { keyPointer } from "../spec/carriers.ts";
import type { Contract } from "../spec/contract.ts";
import { bundledContract } from "../spec/load.ts";
import type { Operation } from "../spec/operation.ts";
import { levelOf } from "../spec/rules/rule.ts";
import { serverRules } from "../spec/rules/server.ts";

/** A way in which a pass may say less than the name of its contract suggests. */
export interface Weakening {
  /** A few words, for the badge. */
  label: string;
  detail: string;
}

/** A run's contract, as its file or its bundled name `stated` it and as it was `tested`. */
export interface Tested {
  config: Config;
  stated: Contract;
  tested: Contract;
  operation: Operation;
}

const hasSameTerms = (a: Contract, b: Contract): boolean => contractHeading(a).digest === contractHeading(b).digest;

/** The dotted names of the values in which two objects differ. */
function differences(a: unknown, b: unknown, name: string = ""): string[] {
  if (isDeepStrictEqual(a, b)) return [];
  if (!isObject(a) || !isObject(b)) return [name];
  const fields = [...new Set([...Object.keys(a), ...Object.keys(b)])];
  return fields.flatMap((field) => differences(a[field], b[field], name ? `${name}.${field}` : field));
}

function changedTerms(from: Contract, to: Contract): string[] {
  const termsOf = ({ name, source, levels, ...terms }: Contract): object => terms;
  return differences(termsOf(from), termsOf(to));
}

function origin({ stated, tested }: Tested, namesake: Contract | undefined): Weakening | undefined {
  if (!namesake) {
    return { label: "own contract", detail: `${tested.name} is the maker's own contract, and not a bundled one.` };
  }
  if (hasSameTerms(namesake, stated)) return undefined;
  const terms = changedTerms(namesake, stated);
  return {
    label: `not the bundled ${namesake.name}`,
    detail: `This is not the bundled ${namesake.name} contract, but the maker's own of that name. It differs in ${terms.join(", ") || "levels"}.`,
  };
}

function overrides({ stated, tested }: Tested): Weakening | undefined {
  const terms = changedTerms(stated, tested);
  if (terms.length === 0) return undefined;
  return { label: "overrides", detail: `The config has terms changed by \`override\`: ${terms.join(", ")}.` };
}

function loweredLevels({ stated, tested, operation }: Tested, namesake: Contract | undefined): Weakening | undefined {
  const before = [stated, namesake ?? { ...stated, levels: {} }];
  const lowered = serverRules
    .filter((rule) => levelOf(rule, tested) === "should" && (rule.applies?.(tested, operation) ?? true) === true)
    .filter((rule) => before.some((contract) => levelOf(rule, contract) === "must"))
    .map(({ id }) => id);
  if (lowered.length === 0) return undefined;
  return {
    label: `${lowered.length} ${lowered.length === 1 ? "level" : "levels"} lowered`,
    detail: `\`levels\` has these lowered from must to should, so they may have failed: ${lowered.join(", ")}.`,
  };
}

function deliveries({ config: { maxDeliveries = 1 } }: Tested): Weakening | undefined {
  if (maxDeliveries <= 1) return undefined;
  return {
    label: `maxDeliveries ${maxDeliveries}`,
    detail: `\`maxDeliveries\` is ${maxDeliveries}: that many deliveries to one recipient were taken for one send.`,
  };
}

function uniqueReferences({ tested, operation }: Tested): Weakening | undefined {
  if (!operation.unique || bundledContract(tested.name)?.operation.unique) return undefined;
  return {
    label: "request.unique",
    detail: "`request.unique` is set: the API refuses a used reference by itself, so no body was sent under two keys.",
  };
}

function fixedFields({ tested, operation }: Tested): Weakening | undefined {
  const { vary, body = {} } = operation;
  if (!vary || isDeepStrictEqual(vary, bundledContract(tested.name)?.operation.vary)) return undefined;
  const fixed = places(body)
    .filter(({ value }) => !isContainer(value) && !String(value).includes("{{marker}}"))
    .map(({ pointer }) => pointer)
    .filter(
      (pointer) => pointer !== keyPointer(tested) && !vary.some((outer) => `${pointer}/`.startsWith(`${outer}/`)),
    );
  if (fixed.length === 0) return undefined;
  return {
    label: "request.vary",
    detail: `\`request.vary\` kept these fields from being changed, so the target may ignore them: ${fixed.join(", ")}.`,
  };
}

function forwardedKey({ config: { sink } }: Tested): Weakening | undefined {
  const key = typeof sink === "object" && "key" in sink ? sink.key : undefined;
  if (typeof key !== "string" || key.toLowerCase() === "idempotency-key") return undefined;
  return {
    label: `sink.key ${key}`,
    detail: `\`sink.key\` is ${key}: deliveries that agree in it were taken for one send.`,
  };
}

function describeSinkTerms({ config: { sink } }: Tested): Weakening | undefined {
  const { refusalStatus, retentionSeconds, otherBody } = mergeSinkTerms(
    DEFAULT_SINK_TERMS,
    typeof sink === "object" ? sink : {},
  );
  const promises = [
    refusalStatus >= 500 && `a ${refusalStatus} means that it did nothing (\`sink.refusalStatus\`)`,
    retentionSeconds > DEFAULT_SINK_TERMS.retentionSeconds &&
      `it keeps a forwarded key for ${describeSeconds(retentionSeconds)} (\`sink.retentionSeconds\`)`,
    otherBody === "replay" && "it accepts another request under a used key (`sink.otherBody`)",
  ].filter(Boolean);
  if (promises.length === 0) return undefined;
  return {
    label: "downstream's terms",
    detail: `The config says of the downstream that ${promises.join(", and that ")}.`,
  };
}

function uncountedRoutes({ config: { sink } }: Tested): Weakening | undefined {
  const routes = (typeof sink === "object" ? (sink.routes ?? []) : []).filter(({ counts }) => counts === false);
  if (routes.length === 0) return undefined;
  return {
    label: "uncounted routes",
    detail: `\`sink.routes\` takes these for no sends, so they may be repeated: ${routes.map(({ match }) => match).join(", ")}.`,
  };
}

const KINDS = [
  origin,
  overrides,
  loweredLevels,
  deliveries,
  uniqueReferences,
  fixedFields,
  forwardedKey,
  describeSinkTerms,
  uncountedRoutes,
];

/** All that a certificate must name beside its contract. A level that was raised is none of it. */
export function weakeningsOf(run: Tested): Weakening[] {
  const namesake = bundledContract(run.tested.name)?.contract;
  return KINDS.flatMap((kind) => kind(run, namesake) ?? []);
}

/** Whether the terms are other than those of the bundled contract of that name, or else of the maker's own file. */
export function isModified({ stated, tested }: Tested): boolean {
  return !hasSameTerms(bundledContract(tested.name)?.contract ?? stated, tested);
}
