/** Bytes that have arrived and are not yet passed on. It grows by doubling, so a large message is not copied for each chunk. */
export class Inbox {
  #store: Buffer = Buffer.alloc(0);
  #length = 0;

  get bytes(): Buffer {
    return this.#store.subarray(0, this.#length);
  }

  add(chunk: Buffer): void {
    const length = this.#length + chunk.length;
    if (length > this.#store.length) this.#store = Buffer.concat([this.bytes], length + this.#length);
    chunk.copy(this.#store, this.#length);
    this.#length = length;
  }

  take(length: number = this.#length): Buffer {
    const taken = this.#store.subarray(0, length);
    this.#store = this.#store.subarray(length);
    this.#length -= length;
    return taken;
  }
}
