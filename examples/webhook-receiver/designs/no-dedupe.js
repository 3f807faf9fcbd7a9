// Wrong: each delivery of an event is a credit.
import { credit } from "../ledger.js";

export const handle = (event) => credit(event.data.object);
