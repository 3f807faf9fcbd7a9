import { built } from "../base/on-demand.ts";
import type { Spec } from "./read-contract.ts";

/** Every contract in this folder, by name. The build reads and checks them, so that a run parses no YAML for them. */
export const bundled = built("contracts") as Record<string, Spec>;
