/** The types of message that the relay tells apart. pg-protocol reads only a server's, and does not say where they end. */
export const FROM_CLIENT = {
  query: "Q",
  parse: "P",
  bind: "B",
  describe: "D",
  execute: "E",
  close: "C",
  flush: "H",
  sync: "S",
  call: "F",
  password: "p",
  copyDone: "c",
  copyFail: "f",
  terminate: "X",
} as const;

export const FROM_SERVER = { authentication: "R", ready: "Z", error: "E", copyIn: "G", copyBoth: "W" } as const;

export interface Message {
  type: string;
  body: Buffer;
  /** Where the next one starts. */
  end: number;
}

/** The whole messages that the bytes start with. */
export function* messagesIn(bytes: Buffer, from: number = 0): Generator<Message> {
  for (let at = from; at + 5 <= bytes.length; ) {
    const end = at + 1 + bytes.readUInt32BE(at + 1);
    if (end < at + 5) throw new Error("Not a Postgres message");
    if (end > bytes.length) return;
    yield { type: bytes.toString("latin1", at, at + 1), body: bytes.subarray(at + 5, end), end };
    at = end;
  }
}

/** The first two zero-terminated strings of a message. */
export function stringsOf({ body }: Message): [string, string] {
  const first = body.indexOf(0);
  return [body.toString("utf8", 0, first), body.toString("utf8", first + 1, body.indexOf(0, first + 1))];
}
