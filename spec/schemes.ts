import type { Contract } from "./contract.ts";

export const SCHEME_NAMES = ["stripe", "github", "standard"] as const;

export type SchemeName = (typeof SCHEME_NAMES)[number];

/** Where a sender of webhooks puts an event's id, what that id looks like, and what else every delivery has. */
export interface Scheme {
  key: Contract["key"];
  headers?: Record<string, string>;
  /** The sender's name, if it does not redeliver a failed event by itself. */
  senderWithoutRetries?: string;
}

export const SCHEMES: Record<SchemeName, Scheme> = {
  stripe: { key: { field: "id", prefix: "evt_" } },
  github: {
    key: { header: "X-GitHub-Delivery", format: "uuid" },
    headers: { "X-GitHub-Event": "push" },
    senderWithoutRetries: "GitHub",
  },
  standard: { key: { header: "webhook-id", prefix: "msg_" } },
};

export const getScheme = (sign: { scheme: SchemeName } | { run: string } | undefined): Scheme | undefined =>
  sign && "scheme" in sign ? SCHEMES[sign.scheme] : undefined;
