import got from "got";
import { eachCall, keyHeader, timeout, url } from "./calls.js";

const client = got.extend({ prefixUrl: url, timeout: { request: timeout }, retry: { methods: ["POST"] } });
await eachCall(({ marker, key = crypto.randomUUID() }) =>
  client.post("orders", { json: { marker }, headers: keyHeader(key) }),
);
