import { isObject, type JsonObject } from "../../base/json.ts";
import { headerName } from "../../spec/fields.ts";
import { listOf } from "../../spec/openapi.ts";
import { follow } from "../../spec/refs.ts";
import { claim, snake } from "./names.ts";
import type { Described, Warn } from "./operations.ts";
import { encoded } from "./parameters.ts";
import { Expanding, variable } from "./text.ts";

interface Credential {
  where: string;
  name: string;
  /** What stands before it in a header. */
  prefix: string;
  about: string;
}

const inAuthorization = (prefix: string, about: string): Credential => ({
  where: "header",
  name: "Authorization",
  prefix,
  about,
});

function credentialOf({ type, scheme = type ?? "", in: where, name }: JsonObject): Credential | undefined {
  if (type === "apiKey") {
    const isSendable = where === "query" || where === "cookie" || headerName.safeParse(name).success;
    const about = `the API key (${name}, in the ${where})`;
    return isSendable ? { where: String(where), name: String(name), prefix: "", about } : undefined;
  }
  if (/^basic$/i.test(String(scheme))) return inAuthorization("Basic ", "user:password, in base64");
  if (/^bearer$/i.test(String(scheme))) return inAuthorization("Bearer ", "the bearer token");
  if (type !== "oauth2" && type !== "openIdConnect") return undefined;
  return inAuthorization("Bearer ", "an access token; `key: { run: COMMAND }` fetches a new one when it expires");
}

const placeOf = ({ where, name }: Credential): string => `${where} ${name}`.toLowerCase();

/** The one app of a starting config. It gathers the credentials, cookies and vars that the operations ask for. */
export class AppDraft {
  readonly vars = new Map<string, unknown>();
  /** By their names, each as `name=value`. */
  readonly cookies = new Map<string, string>();
  readonly #credentials = new Map<string, Credential & { variable: string }>();
  readonly #variables = new Set<string>();

  /** Takes on what an operation requires. It returns where that goes, and what the operation's query needs for it. */
  authenticate(operation: Described, warn: Warn): { taken: string[]; query: string[] } {
    const needed = this.#neededBy(operation, warn);
    for (const one of needed) {
      const held = this.#credentials.get(placeOf(one));
      if (held && held.prefix !== one.prefix)
        warn(`It needs ${one.about}, but the app's ${one.name} header has another credential.`);
      const name =
        this.#credentials.size === 0 ? "ONCEPROOF_APP_KEY" : `ONCEPROOF_${snake(one.name).toUpperCase()}_SECRET`;
      if (!held) this.#credentials.set(placeOf(one), { ...one, variable: claim(name, this.#variables) });
    }
    const query = needed
      .filter(({ where }) => where === "query")
      .map(({ name }) => `${encoded(name)}={{auth_${snake(name)}}}`);
    return { taken: needed.map(placeOf), query };
  }

  /** Every scheme of one security requirement: of those that can be sent, the first that the app meets already. */
  #neededBy({ document, definition, parameters }: Described, warn: Warn): Credential[] {
    const schemes = follow(
      document,
      follow(document, document.components).securitySchemes ?? document.securityDefinitions,
    );
    const stated = definition.security ?? document.security;
    const choices =
      stated === undefined
        ? Object.keys(schemes).map((name) => [name])
        : listOf(stated).filter(isObject).map(Object.keys);
    const of = (name: string): Credential | undefined => credentialOf(follow(document, schemes[name]));
    const isHeld = (one?: Credential): boolean =>
      one !== undefined && this.#credentials.get(placeOf(one))?.prefix === one.prefix;
    const some = choices.filter(({ length }) => length > 0);
    const names = some.find((all) => all.map(of).every(isHeld)) ?? some.find((all) => all.every(of)) ?? some[0] ?? [];
    for (const name of names.filter((one) => !of(one))) {
      const isTls = follow(document, schemes[name]).type === "mutualTLS";
      warn(
        `Its security scheme ${name} is not set up. Set ${isTls ? "`tls.cert` and `tls.key`" : "its headers in `apps`"}.`,
      );
    }
    const needed = names.flatMap((name) => of(name) ?? []);
    const asksForHeader = parameters.some(
      (one) => one.in === "header" && one.required && /^authorization$/i.test(String(one.name)),
    );
    const isMissing = asksForHeader && !needed.some((one) => placeOf(one) === "header authorization");
    return isMissing ? [...needed, inAuthorization("", "the whole Authorization header")] : needed;
  }

  /** What the user has to set. */
  advice(): string[] {
    const lines = [...this.#credentials.values()].map(({ variable, about }) => `Set ${variable} to ${about}.`);
    return lines.length > 0 ? lines : ["The document asks for no credentials."];
  }

  /** The entry of `apps`. */
  settings(): object {
    const all = [...this.#credentials.values()];
    const key = all[0]?.where === "query" ? undefined : all[0];
    const read = (one: (typeof all)[number]): string => (one === key ? "{{key}}" : variable(one.variable));
    const at = (place: string): typeof all => all.filter(({ where }) => where === place);
    const cookies = [...at("cookie").map((one) => `${encoded(one.name)}=${read(one)}`), ...this.cookies.values()];
    const headers = [
      ...at("header").map((one) => [one.name, new Expanding(one.prefix + read(one))]),
      ...(cookies.length > 0 ? [["Cookie", new Expanding(cookies.join("; "))]] : []),
    ];
    const vars = [...this.vars, ...at("query").map((one) => [`auth_${snake(one.name)}`, new Expanding(read(one))])];
    return {
      ...(key && { key: new Expanding(variable(key.variable)) }),
      ...(headers.length > 0 && { headers: Object.fromEntries(headers) }),
      ...(vars.length > 0 && { vars: Object.fromEntries(vars) }),
    };
  }
}
