/** One line of a sequence diagram. */
export interface Row {
  /** In milliseconds. */
  at: number;
  kind: "request" | "reply" | "send" | "note";
  /** The lanes that its arrow goes from and to. A note has none. */
  ends?: [string, string];
  label: string;
  mark?: "fault" | "wrong";
  /** How much the story needs it: the failure itself, what led to it, or what helps to follow it. */
  need?: "failure" | "cause" | "context";
}

export interface Sequence {
  lanes: string[];
  rows: Row[];
  /** What the reader must know about it, such as what it leaves out. */
  caption?: string;
}
