// Wrong: recovery.redelivery. A worker that fails between the charge and the delete charges again.
import { charge } from "../bank.js";
import { drain, enqueue } from "../outbox.js";

export const createOrder = enqueue;

drain((message) => charge(message.payload));
