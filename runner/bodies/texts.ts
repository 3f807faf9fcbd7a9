import { built } from "../../base/on-demand.ts";

/** Realistic texts, of which a run's seed picks one. The build makes them, so that a run need not load faker. */
export const texts = built("texts") as string[];
