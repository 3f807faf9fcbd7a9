import { ofetch } from "ofetch";
import { eachCall, keyHeader, timeout, url } from "./calls.js";

const client = ofetch.create({ baseURL: url, method: "POST", timeout, retry: 2 });
await eachCall(({ marker, key = crypto.randomUUID() }) =>
  client("/orders", { body: { marker }, headers: keyHeader(key) }),
);
