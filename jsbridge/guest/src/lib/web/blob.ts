import { codedError, library } from "palisade:runtime";
import type * as streams from "palisade:web/streams";
import { concat } from "../_concat";
import { type Bytes, decodeText, encodeText, viewOf } from "../_http/bytes";
import { defineInterface } from "../_http/interface";

export interface BlobOptions {
  type?: string;
  endings?: "transparent" | "native";
}

/** Returns a blob's own memory, which must not be changed. */
export let contentOf: (blob: Blob) => Bytes;

function mediaType(type: unknown = ""): string {
  return /[^ -~]/.test(`${type}`) ? "" : `${type}`.toLowerCase();
}

export class Blob {
  static {
    contentOf = (blob) => blob.#content;
    defineInterface(this, ({ size, type }) => ({ size, type }));
  }

  #content: Bytes;
  readonly #type: string;

  constructor(parts: Iterable<unknown> = [], options?: BlobOptions | null) {
    if (typeof parts !== "object" || typeof parts?.[Symbol.iterator] !== "function") {
      throw codedError(TypeError, "ERR_INVALID_ARG_TYPE", "sources cannot be converted to sequence.");
    }
    const ofText = (text: string) => encodeText(options?.endings === "native" ? text.replaceAll("\r\n", "\n") : text);
    const list = [...parts];
    this.#content = list.length === 1 && list[0] instanceof Blob
      ? list[0].#content
      : concat(list.map((part) => (part instanceof Blob ? part.#content : (viewOf(part) ?? ofText(`${part}`)))));
    this.#type = mediaType(options?.type);
  }

  get size(): number { return this.#content.length; }
  get type(): string { return this.#type; }

  slice(start?: number, end?: number, type?: string): Blob {
    const part = new Blob([], { type });
    part.#content = this.#content.subarray(start, end);
    return part;
  }

  async arrayBuffer(): Promise<ArrayBuffer> { return this.#content.slice().buffer; }
  async bytes(): Promise<Bytes> { return this.#content.slice(); }
  async text(): Promise<string> { return decodeText(this.#content); }

  stream(): streams.ReadableStream<Uint8Array> {
    return library<typeof streams>("palisade:web/streams").streamOf(this.#content);
  }
}

export class File extends Blob {
  static {
    defineInterface(this, ({ size, type, name, lastModified }) => ({ size, type, name, lastModified }));
  }

  readonly #name: string;
  readonly #lastModified: number;

  constructor(parts: Iterable<unknown>, name: string, options?: (BlobOptions & { lastModified?: number }) | null) {
    if (arguments.length < 2) throw codedError(TypeError, "ERR_MISSING_ARGS", 'The "fileBits" and "fileName" arguments must be specified');
    super(parts, options);
    this.#name = `${name}`.toWellFormed();
    this.#lastModified = options?.lastModified === undefined ? Date.now() : Number(options.lastModified) || 0;
  }

  get name(): string { return this.#name; }
  get lastModified(): number { return this.#lastModified; }
}
