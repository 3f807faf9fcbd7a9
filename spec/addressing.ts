import type { Body, JsonObject } from "../base/json.ts";
import type { Need } from "./needs.ts";

/** A body's template, made ready for one of the ways to say whom a call reaches. */
export interface Addressed {
  template: Body;
  /** What its placeholders get. */
  values: JsonObject;
  /** Calls of one shape make equally many deliveries. */
  shape: string;
  /** How many it reaches, where that is known. */
  reach?: number;
}

/** How an API's calls say whom they reach. Most do not, and then all calls are of one shape. */
export interface Addressing {
  /** The forms of an ordinary call, from the plainest to the fullest. */
  forms: [string, ...string[]];
  /** Further forms, which only the scenarios that are about them use. */
  otherForms: string[];
  capabilities: Need[];
  address(template: Body, app: number, form: string): Addressed;
  /** The place that lists whom a call reaches. No change may add to it. */
  guarded?: string;
  /** It keeps calls from real people, so a remote run needs nothing else to. */
  isSafe: boolean;
  /** What a remote run must be given first, and what would give the body a list to reorder. */
  advice: { remote?: string; list?: string };
  /** Whom the run reaches, in words. */
  about?: string;
}

export const UNADDRESSED: Addressing = {
  forms: ["plain"],
  otherForms: [],
  capabilities: [],
  address: (template) => ({ template, values: {}, shape: "plain", reach: 1 }),
  isSafe: false,
  advice: {},
};
