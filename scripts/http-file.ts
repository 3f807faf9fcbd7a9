import { edited } from "../base/edit.ts";
import { describeSeconds } from "../base/time.ts";
import { contentFor } from "../runner/bodies/content.ts";
import { resolveSettings } from "../runner/config/settings.ts";
import { contentTypeOf, writeBody } from "../runner/http/body.ts";
import { keyPointer } from "../spec/carriers.ts";
import type { Spec } from "../spec/read-contract.ts";
import { follow } from "../spec/refs.ts";
import { describeReply } from "../spec/terms.ts";

const REFERENCE = "order-1042";

function lifetime({ contract: { retention } }: Spec): string {
  if (!retention) return "The contract does not say how long a key is kept. Find that out before you retry late.";
  const time = `${retention.bound === "exact" ? "" : "at least "}${describeSeconds(retention.seconds)}`;
  const then = retention.refusal ? `is refused with ${describeReply(retention.refusal.reply)}` : "is a new send";
  return `The key is kept for ${time} from the first call. After that, this same request ${then}.`;
}

function lookup({ contract: { queued }, operation: request, document }: Spec, auth: string[]): string[] {
  const isListed = "get" in follow(document, follow(document, document.paths)[request.path ?? ""]);
  const path = isListed
    ? `${request.path}?reference=${REFERENCE}`
    : queued?.stats?.replace("{id}", "{{first.response.body.$.id}}");
  if (!path) {
    return [
      "### The lookup",
      "# The contract has none. Before a late retry, find the first call by your own reference.",
    ];
  }
  return [
    "### The lookup",
    "# Once the key may have expired, ask this, and send again only if it finds nothing.",
    `GET {{url}}${path}`,
    ...auth,
  ];
}

/** A contract's first call, its replay and its lookup, for the HTTP clients of VS Code and JetBrains. */
export function httpFile(spec: Spec): string {
  const { contract, operation: request } = spec;
  const { key } = contract;
  const settings = resolveSettings(
    { contract: contract.name, apps: [{ id: "{{id}}", recipients: ["test-user"] }] },
    ".",
  );
  const { path, body } = contentFor(settings, { app: 0, marker: REFERENCE, text: "Your order has shipped:" });
  const auth = Object.entries({ ...request.auth, ...request.headers }).map(([name, value]) => `${name}: ${value}`);
  const pointer = key.header ? undefined : keyPointer(contract);
  const keyed = pointer ? edited(body, pointer, "{{idempotencyKey}}") : body;
  const call = [
    `${request.method} {{url}}${path}`,
    ...auth,
    `Content-Type: ${contentTypeOf(request)}`,
    ...(key.header ? [`${key.header}: ${key.quoted ? '"{{idempotencyKey}}"' : "{{idempotencyKey}}"}`] : []),
    "",
    request.encoding === "json" ? JSON.stringify(keyed, null, 2) : writeBody(keyed, request),
  ];
  const blocks = [
    [`# Generated from ${contract.name}.openapi.yaml. To try it: onceproof serve --contract ${contract.name}`],
    [
      "@url = http://127.0.0.1:8080",
      "@id = app-a",
      "@key = demo-key-a",
      `@idempotencyKey = ${key.prefix ?? ""}${REFERENCE}-shipped`,
    ],
    ["### The first call", "# @name first", ...call],
    ["### Its replay", `# ${lifetime(spec)}`, ...call],
    lookup(spec, auth),
  ];
  return `${blocks.map((lines) => lines.join("\n")).join("\n\n")}\n`;
}
