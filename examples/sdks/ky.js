import ky from "ky";
import { eachCall, keyHeader, timeout, url } from "./calls.js";

const client = ky.create({
  prefixUrl: url,
  timeout,
  ...(process.argv[2] && { retry: { methods: [process.argv[2]] } }),
});
await eachCall(({ marker, key }) => client.post("orders", { json: { marker }, headers: keyHeader(key) }).json());
