import axios from "axios";
import axiosRetry from "axios-retry";
import { eachCall, keyHeader, timeout, url } from "./calls.js";

const client = axios.create({ baseURL: url, timeout });
axiosRetry(client);
await eachCall(({ marker, key }) => client.post("/orders", { marker }, { headers: keyHeader(key) }));
