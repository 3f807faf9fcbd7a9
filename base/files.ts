import { randomUUID } from "node:crypto";
import {
  chmodSync,
  closeSync,
  existsSync,
  lstatSync,
  mkdirSync,
  openSync,
  readSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";

/** Whether a name is in use, if only by a link that leads nowhere. */
export const isTaken = (path: string): boolean => lookAt(path) !== undefined;

function lookAt(path: string): ReturnType<typeof lstatSync> {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

/** Whether two paths lead to one file, however they are spelt. */
export function isSameFile(a: string, b: string): boolean {
  if (!existsSync(a) || !existsSync(b)) return false;
  const [one, other] = [statSync(a, { bigint: true }), statSync(b, { bigint: true })];
  return one.dev === other.dev && one.ino === other.ino;
}

/** The start of a plain file. A link, a folder, a device and a file that cannot be read have none. */
export function headOf(file: string, size: number = 4096): string {
  if (!lookAt(file)?.isFile()) return "";
  try {
    const [descriptor, bytes] = [openSync(file, "r"), Buffer.alloc(size)];
    const length = readSync(descriptor, bytes);
    closeSync(descriptor);
    return bytes.toString("utf8", 0, length);
  } catch {
    return "";
  }
}

/** Node's own `recursive` never ends where a parent exists and a child cannot, as under /proc. */
export function makeFolder(folder: string): void {
  if (existsSync(folder)) return;
  makeFolder(dirname(resolve(folder)));
  try {
    mkdirSync(folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  }
}

const draftIn = (folder: string): string => join(folder, `.onceproof-${randomUUID()}.draft`);

/** Makes a folder, and throws unless a file can be written in it. Its permissions do not show a full disk. */
export function tryFolder(folder: string): void {
  makeFolder(folder);
  const draft = draftIn(folder);
  createFile(draft, "\n");
  rmSync(draft);
}

/** Writes a new file whole, or leaves none. It never takes the place of one. */
export function createFile(file: string, text: string, mode?: number): void {
  const descriptor = openSync(file, "wx", mode);
  try {
    // Given bytes, this goes on after a short write, and so meets the error. Some file systems report it only on a flush.
    writeFileSync(descriptor, Buffer.from(text), { flush: true });
  } catch (error) {
    rmSync(file, { force: true });
    throw error;
  } finally {
    closeSync(descriptor);
  }
}

/** Writes texts by path. No file is touched until all are written in full. A file keeps its mode, and a link its target. */
export function replaceFiles(files: [path: string, text: string][]): void {
  const drafts: [draft: string, file: string][] = [];
  try {
    for (const [path, text] of files) {
      const mode = existsSync(path) ? statSync(path).mode : undefined;
      const file = mode === undefined ? path : realpathSync(path);
      makeFolder(dirname(file));
      const draft = draftIn(dirname(file));
      createFile(draft, text, mode);
      drafts.push([draft, file]);
      if (mode !== undefined) chmodSync(draft, mode);
    }
    for (const [draft, file] of drafts) renameSync(draft, file);
  } finally {
    for (const [draft] of drafts) rmSync(draft, { force: true });
  }
}
