import { edited } from "../../base/edit.ts";
import { type Body, type JsonObject, places } from "../../base/json.ts";
import { bodyHolder } from "../../spec/openapi.ts";
import type { AppDraft } from "./auth.ts";
import { collectionOf, creatorOf, idName } from "./creators.ts";
import { exampleFor } from "./example.ts";
import { type KeyPlace, keyPlaceholder, keyPlaceOf } from "./keys.ts";
import { mediaSettings } from "./media.ts";
import { claim, snake } from "./names.ts";
import type { Described, Warn } from "./operations.ts";
import { encoded, parameterValue, requiredParameters } from "./parameters.ts";
import { pathText, type Target } from "./servers.ts";

const MAX_CHAIN = 5;

/** What the requests of one config share. */
export interface Context {
  /** Every write operation of the document. */
  operations: Described[];
  app: AppDraft;
  target: Target;
}

/** The call that is tested, with the requests that have to come before it. */
export class RequestDraft {
  readonly settings: JsonObject;
  /** Where in the body the marker is. */
  pointer?: string;
  readonly #context: Context;
  readonly #warn: Warn;
  readonly #key: KeyPlace;
  readonly #before = new Map<Described, JsonObject & { save: JsonObject }>();
  /** The placeholder of each path id, by the collection that it is from. */
  readonly #ids = new Map<string, string>();
  readonly #saved = new Set<string>();

  constructor(operation: Described, key: KeyPlace, context: Context, warn: Warn) {
    [this.#context, this.#warn, this.#key] = [context, warn, key];
    const request = this.#request(operation, key, [operation]);
    const counted = this.pointer ? undefined : [...this.#saved].at(-1);
    if (counted)
      warn(`It has no free text, so its sends are counted by {{${counted}}}. Check that a send has that value.`);
    else if (!this.pointer) {
      warn(
        'It has no free text for the marker, so its sends cannot be counted, and as a lone `request` it cannot run yet. Put "{{marker}}" in a text that reaches the downstream, or add a `before` that saves a new id and set `marker: "{{NAME}}"`.',
      );
    }
    this.settings = {
      ...(this.#before.size > 0 && { before: [...this.#before.values()] }),
      ...request,
      ...(counted && { marker: `{{${counted}}}` }),
    };
  }

  /** `chain` starts with the tested operation, and ends with this one. */
  #request(operation: Described, key: KeyPlace | undefined, chain: Described[]): JsonObject {
    const { app, target } = this.#context;
    const isTested = chain.length === 1;
    const warn: Warn = isTested ? this.#warn : (text) => this.#warn(`Its \`before\`, ${operation.title}: ${text}`);
    const newKey = Number(key?.schema.maxLength ?? 36) < 36 ? "{{marker}}" : "{{uuid}}";

    const auth = app.authenticate(operation, warn);
    const required = requiredParameters(
      operation,
      [...auth.taken, `header ${key?.header}`, `query ${key?.query}`],
      warn,
    );
    for (const cookie of required.cookies) app.cookies.set(cookie.replace(/=.*/, ""), cookie);
    const ids = new Map<string, string>();
    const steps = operation.path
      .replace(/#.*/s, "")
      .replace(/^\/?/, "/")
      .split(/\{([^{}]+)\}/)
      .map((part, at) => {
        if (at % 2 === 0) return pathText(part);
        if (part === key?.path) return isTested ? `{{${keyPlaceholder(part)}}}` : newKey;
        ids.set(part, this.#idFor(operation, part, chain));
        return `{{${ids.get(part)}}}`;
      });
    const path = target.prefixOf(operation) + steps.join("");
    const query = [
      ...required.query,
      ...auth.query,
      ...(!isTested && key?.query ? [`${encoded(key.query)}=${newKey}`] : []),
    ];
    // A run adds a key only in the header that the tested operation has.
    const headers = {
      ...required.headers,
      ...(key?.header && key.header !== this.#key.header && { [key.header]: newKey }),
    };
    const request = {
      method: operation.method,
      path: query.length > 0 ? `${path}${path.includes("?") ? "&" : "?"}${query.join("&")}` : path,
      ...(Object.keys(headers).length > 0 && { headers }),
    };

    const media = bodyHolder(operation.document, operation.definition);
    if (media && !media.encoding) warn(`Its body is ${media.mediaType}, which onceproof cannot write. It is left out.`);
    const example = media?.encoding && exampleFor(operation, media, key, isTested ? "marker" : "uuid", warn);
    if (!media || !example) return request;
    const isNeeded = media.isRequired || key?.field || Object.keys(example.body).length > 0;
    if (operation.method === "DELETE" && !isNeeded) return request;
    if (isTested) this.pointer = example.pointer;
    const keyed = !isTested && key?.field ? edited(example.body, key.field, newKey) : example.body;
    const body = this.#withIds(keyed, operation, ids, warn);
    return { ...request, ...mediaSettings(operation, media, body, warn), body };
  }

  /** The name of the placeholder for a path parameter: one that a `before` saves, or else a var of the app. */
  #idFor(operation: Described, parameter: string, chain: Described[]): string {
    const collection = collectionOf(operation.path, parameter);
    const name =
      this.#ids.get(collection) ?? this.#created(operation, parameter, chain) ?? this.#given(operation, parameter);
    this.#ids.set(collection, name);
    return name;
  }

  #created(operation: Described, parameter: string, chain: Described[]): string | undefined {
    const others = this.#context.operations.filter((one) => !chain.includes(one));
    const creator = chain.length <= MAX_CHAIN ? creatorOf(operation, parameter, others) : undefined;
    if (!creator) return undefined;
    const { operation: from, saved, source } = creator;
    const request = this.#before.get(from) ?? {
      ...this.#request(from, keyPlaceOf(from), [...chain, from]),
      save: {} as JsonObject,
    };
    this.#before.set(from, request);
    const name =
      Object.keys(request.save).find((one) => request.save[one] === saved) ??
      claim(idName(operation.path, parameter).replace(/^(marker|text)$/, "$1_id"), this.#saved);
    request.save[name] = saved;
    const doubt = source === "nothing" ? ", which the document does not describe" : "";
    if (source !== "link")
      this.#warn(
        `Its \`before\` is a guess: {${parameter}} is taken from ${saved} in the reply to ${from.title}${doubt}.`,
      );
    return name;
  }

  #given({ document, path, parameters }: Described, parameter: string): string {
    const name = `path_${idName(path, parameter)}`;
    const stated = parameters.find((one) => one.in === "path" && one.name === parameter.replace(/^\+|[+*]$/, ""));
    const { vars } = this.#context.app;
    if (!vars.has(name)) vars.set(name, stated ? String(parameterValue(document, stated)) : "1");
    this.#warn(
      `No operation was found that creates {${parameter}}. Set \`vars.${name}\` in \`apps\` to a value that your test system has.`,
    );
    return name;
  }

  /** A body that repeats an id of the path, as JSON:API's does, must have the same value there. */
  #withIds(given: Body, { path }: Described, ids: Map<string, string>, warn: Warn): Body {
    let body = given;
    const unknown: string[] = [];
    for (const { pointer, name, value } of places(given)) {
      if (typeof value !== "string" || value.includes("{{")) continue;
      const isOwnId = (parameter: string): boolean =>
        /^(\/data)?\/id$/.test(pointer) && path.endsWith(`{${parameter}}`);
      const same = [...ids].find(([parameter]) => isOwnId(parameter) || idName(path, parameter) === snake(name));
      if (same) body = edited(body, pointer, `{{${same[1]}}}`);
      else if (/(^|_)s?id$/.test(snake(name)) || /(_ids|Ids)\/0$/.test(pointer) || /^YOUR_/.test(value))
        unknown.push(pointer);
    }
    if (unknown.length > 0) warn(`Its body has values that your test system may lack: ${unknown.join(", ")}.`);
    return body;
  }
}
