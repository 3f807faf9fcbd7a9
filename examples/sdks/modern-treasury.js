import ModernTreasury from "modern-treasury";
import { eachCall, timeout, url } from "./calls.js";

const client = new ModernTreasury({ baseURL: url, apiKey: "made-up", organizationID: "made-up", timeout });
await eachCall(({ marker, key }) => client.counterparties.create({ name: marker }, { idempotencyKey: key }));
