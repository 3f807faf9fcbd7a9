import type { Readable } from "node:stream";
import { brotliDecompressSync, unzipSync } from "node:zlib";

const DECODERS = new Map([
  ["gzip", unzipSync],
  ["x-gzip", unzipSync],
  ["deflate", unzipSync],
  ["br", brotliDecompressSync],
]);

/** A body as text. It is refused once it is over `maxBytes`, on the wire or decoded. */
export function readBody(stream: Readable, encoding: string | undefined, maxBytes: number): Promise<string> {
  const tooLarge = (how: string): Error => new Error(`the body ${how} over ${maxBytes / 1024} KiB`);
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    stream.on("error", reject).on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > maxBytes) stream.destroy(tooLarge("is"));
      else chunks.push(chunk);
    });
    stream.on("end", () => {
      const decode = size > 0 ? DECODERS.get(encoding?.trim().toLowerCase() ?? "") : undefined;
      try {
        const bytes = Buffer.concat(chunks);
        resolve((decode?.(bytes, { maxOutputLength: maxBytes }) ?? bytes).toString());
      } catch (error) {
        reject(error instanceof RangeError ? tooLarge("unpacks to") : new Error(`the body is not valid ${encoding}`));
      }
    });
  });
}
