import { edited } from "../base/edit.ts";
import { type Body, type JsonObject, merge } from "../base/json.ts";
import type { Addressing } from "./addressing.ts";
import type { Operation } from "./operation.ts";
import { placeholdersIn } from "./template.ts";

/** What a config says about whom a push may reach. */
export interface Reachable {
  apps?: { recipients?: string[] }[];
  audiences?: { segment?: JsonObject; tag?: JsonObject };
}

const MADE_UP = ["onceproof-a", "onceproof-b"];
const [ONE, TWO] = ["one recipient", "two recipients"];

/** Xulo's calls name their recipients, or else a segment or a tag. Other APIs may borrow that. */
export function pushAddressing(operation: Operation, { apps = [], audiences = {} }: Reachable): Addressing | undefined {
  const { recipients: pointer, body = {} } = operation;
  const named = Object.entries(audiences).filter(([, audience]) => audience);
  if (!pointer && named.length === 0 && !placeholdersIn(body).has("recipients")) return undefined;
  const givenFor = (app: number): string[] | undefined =>
    apps[app]?.recipients ?? apps.find((one) => one.recipients)?.recipients;
  const given = givenFor(0);

  return {
    forms: pointer ? [ONE, TWO] : [ONE],
    otherForms: named.map(([kind]) => kind),
    capabilities: named.length > 0 ? ["audiences"] : [],
    address(template, app, form) {
      const recipients = [...new Set(givenFor(app) ?? MADE_UP)].slice(0, form === TWO ? 2 : 1);
      const [, audience] = named.find(([kind]) => kind === form) ?? [];
      if (!audience)
        return { template, values: { recipients }, shape: `direct ${recipients.length}`, reach: recipients.length };
      const unaddressed = pointer ? edited(template, pointer, undefined) : template;
      return { template: merge(unaddressed, audience) as Body, values: { recipients }, shape: form };
    },
    guarded: given && pointer,
    isSafe: Boolean(pointer && given),
    advice: pointer
      ? {
          remote: "test recipients, so that no real user is sent to. Set `recipients` in `apps`.",
          list: "Give the app two `recipients`.",
        }
      : {},
    about: given?.slice(0, 2).join(" and "),
  };
}
