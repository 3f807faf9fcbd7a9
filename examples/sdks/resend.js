import { eachCall, timeout, url } from "./calls.js";

// The SDK reads this once, as it loads.
process.env.RESEND_BASE_URL = url;
const { Resend } = await import(process.argv[2] ?? "resend");
const resend = new Resend("re_made_up");
const email = { from: "a@example.com", to: "b@example.com", text: "Hello" };
// The SDK has no timeout, and passes its options on to fetch.
await eachCall(({ marker, key }) =>
  resend.emails.send({ ...email, subject: marker }, { idempotencyKey: key, signal: AbortSignal.timeout(timeout) }),
);
