// Right, when the charge can wait. The worker may send a message twice, and its id lets the bank charge once.
import { charge } from "../bank.js";
import { drain, enqueue } from "../outbox.js";

export const createOrder = enqueue;

drain((message) => charge(message.payload, message.id));
