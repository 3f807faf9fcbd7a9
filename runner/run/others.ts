import { isDeepStrictEqual } from "node:util";
import type { Operation } from "../../spec/operation.ts";

const MOST = 2;

/**
 * The operations at other endpoints that one key is also sent to. Those with the same body come first, since nothing but
 * the endpoint tells their calls apart. Otherwise each operation has the next ones.
 */
export function othersFor<T>(one: T, all: T[], operationOf: (one: T) => Operation): T[] {
  const [at, own] = [all.indexOf(one), operationOf(one)];
  const endpointOf = ({ method, path = "" }: Operation): string => `${method} ${path.replace(/\{\{.*?\}\}/g, "*")}`;
  const isTwin = (other: T): number => Number(isDeepStrictEqual(operationOf(other).body, own.body));
  return [...all.slice(at + 1), ...all.slice(0, at)]
    .filter((other) => endpointOf(operationOf(other)) !== endpointOf(own))
    .sort((a, b) => isTwin(b) - isTwin(a))
    .slice(0, MOST);
}
