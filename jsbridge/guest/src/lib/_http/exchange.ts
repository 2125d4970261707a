// The guest's end of the host's requests, for fetch and node:http alike.
import { type AbortSignal, host, hostAsync, stringify } from "palisade:runtime";
import type { Bytes } from "./bytes";

const MAX_WRITE = 64 << 10;

export interface Head {
  method: string;
  url: string;
  path?: string;
  /** Names and values in turn. */
  headers: string[];
  redirect?: string;
}

export interface Reply {
  status: number;
  statusText: string;
  headers: string[];
  url: string;
  redirected: boolean;
  /** The handle of a body that is not empty. */
  body?: number;
}

export const release = (handle: number): void => host("handle.release", handle);

export function send(head: Head, body: string | Uint8Array | Upload | undefined, signal: AbortSignal | undefined): Promise<Reply> {
  return hostAsync(signal, "fetch.send", stringify(head), body instanceof Upload ? body.handle : body);
}

/** A request body that is written piece by piece, each after the last was taken. */
export class Upload {
  readonly handle = host<number>("fetch.upload");

  /** Resolves to whether the request wants more. */
  async write(bytes: Uint8Array): Promise<boolean> {
    for (let at = 0; at < bytes.length; at += MAX_WRITE) {
      if (!(await hostAsync<boolean>(undefined, "fetch.write", this.handle, bytes.subarray(at, at + MAX_WRITE)))) return false;
    }
    return true;
  }

  /** Ends the body. Resolves once the request has a reply, or has failed. */
  async end(): Promise<void> {
    await hostAsync(undefined, "fetch.end", this.handle);
    this.close();
  }

  close(): void {
    release(this.handle);
  }
}

// Code often looks at a status alone. Its bodies must not pile up against the limits.
const unread = new FinalizationRegistry(release);

/** A reply's body, which the host holds. */
export class Download {
  readonly #handle: number;

  constructor(handle: number, readonly signal?: AbortSignal) {
    this.#handle = handle;
    unread.register(this, handle);
  }

  /** Resolves to the next bytes, or to nothing at the end. */
  async read(): Promise<Bytes | undefined> {
    let chunk: Bytes | undefined;
    try {
      return (chunk = await hostAsync<Bytes | undefined>(this.signal, "fetch.read", this.#handle));
    } finally {
      if (!chunk) this.close();
    }
  }

  /** Resolves to the whole body: as text if that is preferred and the body is valid UTF-8. */
  async readAll(preferText: boolean): Promise<Bytes | string> {
    try {
      for (;;) {
        const whole = await hostAsync<Bytes | string | undefined>(this.signal, "fetch.readAll", this.#handle, preferText);
        if (whole !== undefined) return whole;
      }
    } finally {
      this.close();
    }
  }

  close(): void {
    release(this.#handle);
  }
}
