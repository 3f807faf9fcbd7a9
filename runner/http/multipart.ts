import { isObject, type Json, type JsonObject } from "../../base/json.ts";

/** It is always the same, so that a repeat has the first call's bytes. */
const BOUNDARY = "onceproof-boundary-Xq7LmT2vRk9Wd4Hs";

const statedBoundary = (type: string): string | undefined => /;\s*boundary="?([^";]+)/i.exec(type)?.[1];

export const withBoundary = (type: string): string => (statedBoundary(type) ? type : `${type}; boundary=${BOUNDARY}`);

type Upload = JsonObject & { filename: string; content: string };

const isUpload = (value: Json): value is Upload =>
  isObject(value) && typeof value.filename === "string" && typeof value.content === "string";

const quoted = (name: string): string => `"${name.replace(/["\r\n]/g, encodeURIComponent)}"`;
const disposition = (name: string): string => `Content-Disposition: form-data; name=${quoted(name)}`;

function uploadPart(name: string, { filename, content, contentType }: Upload): string {
  const type = contentType ?? "application/octet-stream";
  return `${disposition(name)}; filename=${quoted(filename)}\r\nContent-Type: ${type}\r\n\r\n${content}`;
}

/**
 * A field that is `{ filename, content }`, or a list of those, is sent as files. `asForm` names the other fields as a
 * form does. FormData is no use here, since it is written asynchronously and with a random boundary.
 */
export function writeMultipart(fields: [string, Json][], type: string, asForm: (field: JsonObject) => string): string {
  const parts = fields.flatMap(([name, value]) => {
    const items = Array.isArray(value) ? value : [value];
    if (items.every(isUpload)) return items.map((upload) => uploadPart(name, upload));
    return [...new URLSearchParams(asForm({ [name]: value }))].map(
      ([own, text]) => `${disposition(own)}\r\n\r\n${text}`,
    );
  });
  const delimiter = `--${statedBoundary(type) ?? BOUNDARY}`;
  return `${parts.map((part) => `${delimiter}\r\n${part}\r\n`).join("")}${delimiter}--\r\n`;
}
