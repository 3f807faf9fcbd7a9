import OpenAI from "openai";
import { eachCall, timeout, url } from "./calls.js";

const client = new OpenAI({ baseURL: url, apiKey: "made-up", timeout });
await eachCall(({ marker, key }) => client.responses.create({ model: "none", input: marker }, { idempotencyKey: key }));
