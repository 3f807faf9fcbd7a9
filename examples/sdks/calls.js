import { text } from "node:stream/consumers";

// Without this check, an SDK whose base URL is undefined would call its vendor.
export const url = process.env.ONCEPROOF_URL ?? "";
if (!/^https?:\/\/127\.0\.0\.1:\d+$/.test(url)) throw new Error("Run this driver with `onceproof sdk`.");

export const timeout = Number(process.env.ONCEPROOF_TIMEOUT_MS);
export const keyHeader = (key) => (key ? { "Idempotency-Key": key } : {});

/** Makes one call for each line of the input, in turn, and ignores its errors. */
export async function eachCall(create) {
  for (const line of (await text(process.stdin)).split("\n").filter(Boolean)) {
    await create(JSON.parse(line)).catch(() => {});
  }
}
