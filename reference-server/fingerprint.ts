import { hash } from "node:crypto";
import { isContainer, type Json } from "../base/json.ts";
import type { Contract } from "../spec/contract.ts";

/** One text for all spellings of a value, and another for every other value. */
function canonical(value: Json, equality: Contract["equality"]): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (!isContainer(value)) return String(value);
  if (Array.isArray(value)) {
    const items = value.map((item) => canonical(item, equality));
    return `[${equality.listOrder === "ignored" ? items.sort() : items}]`;
  }
  let fields = "";
  for (const name of Object.keys(value).sort()) {
    const child = value[name] as Json;
    if (child === null && equality.nullAndAbsent === "ignored") continue;
    fields += `${JSON.stringify(name)}:${canonical(child, equality)},`;
  }
  return `{${fields}}`;
}

export function fingerprint(url: string, body: Json, equality: Contract["equality"] = {}): string {
  return hash("sha256", `${url} ${canonical(body, equality)}`, "base64url");
}
