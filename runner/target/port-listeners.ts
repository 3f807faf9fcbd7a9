import { closeSync, openSync, readdirSync, readlinkSync, readSync } from "node:fs";
import { SocketAddress } from "node:net";
import { endianness } from "node:os";
import { readIfAccessible, readToolOutput } from "./process-table.ts";

/** A process's hold on a listening socket. */
export interface SocketHolder {
  pid: number;
  /** A check that is cheap enough for every request. Without /proc, it only checks that the process exists. */
  isOpen(): boolean;
}

export interface Listener {
  /** `0.0.0.0` or `::` for a wildcard. */
  address: string;
  /** Returns the first of `pids` that holds the socket, as far as this user may see. */
  findHolder(pids: number[]): SocketHolder | undefined;
}

const LISTEN_STATE = "0A";
const CHUNK_BYTES = 4096;

const normalizeAddress = (address: string): string =>
  new SocketAddress({ address, family: address.includes(":") ? "ipv6" : "ipv4" }).address.replace(
    /^::ffff:(?=.*\.)/,
    "",
  );

/** Parses an address of /proc/net/tcp or tcp6: 32-bit hexadecimal words in host byte order. */
function parseProcAddress(hexadecimal: string): string {
  const bytes = Buffer.from(hexadecimal, "hex");
  if (endianness() === "LE") bytes.swap32();
  return bytes.length === 4 ? bytes.join(".") : normalizeAddress(bytes.toString("hex").replace(/.{4}(?!$)/g, "$&:"));
}

/** Returns the fields of each LISTEN row. Those come first, so the rows of a run's many connections are not read. */
function readListenRows(path: string): string[][] {
  const descriptor = openSync(path, "r");
  try {
    const chunk = Buffer.alloc(CHUNK_BYTES);
    for (let text = ""; ; ) {
      const byteCount = readSync(descriptor, chunk);
      text += chunk.toString("latin1", 0, byteCount);
      const lines = text.split("\n").slice(1, -1);
      const rows = lines.map((line) => line.trim().split(/ +/));
      const listenRows = rows.filter((fields) => fields[3] === LISTEN_STATE);
      if (byteCount === 0 || listenRows.length < rows.length) return listenRows;
    }
  } finally {
    closeSync(descriptor);
  }
}

function findInodeHolder(inode: string, pids: number[]): SocketHolder | undefined {
  for (const pid of pids) {
    for (const descriptor of readIfAccessible(() => readdirSync(`/proc/${pid}/fd`)) ?? []) {
      const isOpen = (): boolean =>
        readIfAccessible(() => readlinkSync(`/proc/${pid}/fd/${descriptor}`)) === `socket:[${inode}]`;
      if (isOpen()) return { pid, isOpen };
    }
  }
  return undefined;
}

function listListenersFromProc(port: number): Listener[] {
  const rows = ["/proc/net/tcp", "/proc/net/tcp6"].flatMap(
    (path) => readIfAccessible(() => readListenRows(path)) ?? [],
  );
  return rows.flatMap((fields): Listener[] => {
    const [address = "", hexadecimalPort = ""] = (fields[1] ?? "").split(":");
    if (Number.parseInt(hexadecimalPort, 16) !== port) return [];
    return [{ address: parseProcAddress(address), findHolder: (pids) => findInodeHolder(fields[9] ?? "", pids) }];
  });
}

export async function listListenersFromLsof(port: number): Promise<Listener[]> {
  const program = process.platform === "darwin" ? "/usr/sbin/lsof" : "lsof";
  const output = await readToolOutput(program, ["-nP", `-iTCP:${port}`, "-sTCP:LISTEN", "-Fptn"]);
  // Each process has a `p` line with its id, and then a `t` line and an `n` line for each of its sockets.
  return output.split(/^p/m).flatMap((section) => {
    const pid = Number.parseInt(section, 10);
    const holder = { pid, isOpen: () => readIfAccessible(() => process.kill(pid, 0)) ?? false };
    return [...section.matchAll(/^t(IPv[46])\nn\[?(.*?)\]?:\d+$/gm)].map(([, family, host = ""]): Listener => {
      const wildcard = family === "IPv4" ? "0.0.0.0" : "::";
      return {
        address: host === "*" ? wildcard : normalizeAddress(host),
        findHolder: (pids) => (pids.includes(pid) ? holder : undefined),
      };
    });
  });
}

/** Returns the listeners that get a connection to `address`: an exact one before a wildcard, and IPv4 before dual-stack. */
export function selectReceivingListeners(listeners: Listener[], address: string): Listener[] {
  const exactAddress = normalizeAddress(address);
  const precedence = exactAddress.includes(":") ? [exactAddress, "::"] : [exactAddress, "0.0.0.0", "::"];
  const boundAddress = precedence.find((candidate) => listeners.some((listener) => listener.address === candidate));
  return listeners.filter((listener) => listener.address === boundAddress);
}

/** Lists the sockets that listen on a TCP port. */
export async function listListeners(port: number): Promise<Listener[]> {
  return process.platform === "linux" ? listListenersFromProc(port) : listListenersFromLsof(port);
}
