import { Agent, RetryAgent, request } from "undici";
import { eachCall, keyHeader, timeout, url } from "./calls.js";

const dispatcher = new RetryAgent(new Agent({ headersTimeout: timeout, bodyTimeout: timeout }));
await eachCall(async ({ marker, key }) => {
  const { body } = await request(url, { dispatcher, method: "POST", body: marker, headers: keyHeader(key) });
  await body.text();
});
