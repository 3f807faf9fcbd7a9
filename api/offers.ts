import type { Given } from "../runner/run/capabilities.ts";
import type { RunPlan } from "../runner/run/plan.ts";
import { CANNOT_HOLD } from "../runner/scenario/hold.ts";
import type { NextSetting } from "../runner/verdict/report.ts";
import { CANNOT_TELL } from "../spec/needs.ts";
import { ONE_ENDPOINT } from "../suites/server/endpoint.ts";

/** A rule that was run, and turned out to lack something. */
interface Gap {
  id: string;
  reason?: string;
  isWaitingOnLeases: boolean;
}

/** A setting that a run may be told to add. */
export interface Offer extends Pick<NextSetting, "name" | "action" | "docs"> {
  /** What it gives the plan. */
  gives?: keyof Given;
  /** Whether it suits this run at all. */
  isOpen?(plan: RunPlan): boolean;
  /** Whether it closes a gap that the plan could not foresee. `next` is the plan with the setting. */
  settles?(gap: Gap, next: RunPlan): boolean;
}

const counts = ({ reason }: Gap, next: RunPlan): boolean => reason === CANNOT_TELL && next.has("count");

/** Of those that add equally much, the earlier is suggested. */
export const OFFERS: Offer[] = [
  {
    name: "sink",
    action: "set `sink`",
    docs: "docs/sink.md",
    gives: "sink",
    // `effects` is for a target that has no downstream, or cannot reach a sink.
    isOpen: ({ given }) => !given.effects,
    settles: counts,
  },
  {
    name: "marker",
    action: "give each operation a `marker`",
    docs: "docs/operations.md#counting-without-a-marker",
    gives: "marker",
    settles: counts,
  },
  { name: "restart", action: "set `restart`", docs: "docs/targets.md#starting-and-restarting", gives: "restart" },
  {
    name: "clock",
    action: "set `clock`",
    docs: "docs/expiry.md",
    gives: "clock",
    settles: ({ isWaitingOnLeases }) => isWaitingOnLeases,
  },
  {
    name: "dependencies",
    action: "list the target's database or cache in `dependencies`",
    docs: "docs/targets.md#dependencies",
    gives: "dependencies",
    settles: ({ reason }) => reason === CANNOT_HOLD,
  },
  { name: "apps", action: "add a second app to `apps`", docs: "docs/targets.md#the-config", gives: "secondApp" },
  { name: "audiences", action: "set `audiences`", docs: "docs/targets.md#the-config", gives: "audiences" },
  {
    name: "rateLimit",
    action: "set `rateLimit`",
    docs: "docs/targets.md#the-config",
    gives: "rateLimit",
    settles: ({ id }) => id === "limit.repeat",
  },
  {
    name: "otherPath",
    action: "name a second endpoint in `otherPath`",
    docs: "docs/contracts.md",
    settles: ({ reason }) => reason === ONE_ENDPOINT,
  },
  {
    name: "--thorough",
    action: "run with --thorough",
    docs: "docs/recovery.md#leases",
    isOpen: ({ longHoldMs }) => longHoldMs === undefined,
    settles: ({ isWaitingOnLeases }) => isWaitingOnLeases,
  },
  {
    name: "url",
    action: "run two replicas and list both in `url`",
    docs: "docs/targets.md#the-config",
    gives: "replicas",
  },
  {
    name: "setup",
    action: "if the API issues tokens, log in with `setup`",
    docs: "docs/operations.md#setup-and-before",
    gives: "logIn",
  },
];
