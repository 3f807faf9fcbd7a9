import { SquareClient } from "square";
import { eachCall, timeout, url } from "./calls.js";

const client = new SquareClient({ baseUrl: url, token: "made-up", timeoutInSeconds: timeout / 1000 });
// The SDK makes no key, and requires one.
await eachCall(({ marker, key = crypto.randomUUID() }) =>
  client.payments.create({ sourceId: "made-up", note: marker, idempotencyKey: key }),
);
