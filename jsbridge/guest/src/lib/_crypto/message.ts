import { host } from "palisade:runtime";
import { concat } from "../_concat";
import type { Data } from "./bytes";

/** Data that arrives in pieces, and goes to the host in one. */
export class Message {
  #parts: Data[] = [];
  size = 0;

  add(data: Data): void {
    const last = this.#parts.length - 1;
    if (typeof data !== "string") this.#parts.push(data.slice());
    else if (typeof this.#parts[last] === "string") this.#parts[last] += data;
    else this.#parts.push(data);
    this.size += data.length;
  }

  /** Returns all of the data, and forgets it. */
  take(): Data {
    const parts = this.#parts;
    this.#parts = [];
    this.size = 0;
    if (parts.length <= 1) return parts[0] ?? "";
    return concat(parts.map((part) => (typeof part === "string" ? host<Uint8Array>("encoding.encode", part) : part)));
  }
}
