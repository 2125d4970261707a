import { codedError, host } from "palisade:runtime";
import { concat } from "../_concat";

export type BufferSource = ArrayBufferLike | ArrayBufferView;

/** Returns a view of the same memory. */
export function bytesOf(source: BufferSource): Uint8Array {
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (source instanceof ArrayBuffer || source instanceof SharedArrayBuffer) return new Uint8Array(source);
  throw codedError(TypeError, "ERR_INVALID_ARG_TYPE", 'The "input" argument must be an instance of SharedArrayBuffer, ArrayBuffer or ArrayBufferView.');
}

export class TextEncoder {
  get encoding(): string { return "utf-8"; }
  get [Symbol.toStringTag](): string { return "TextEncoder"; }

  encode(input = ""): Uint8Array<ArrayBuffer> {
    return host("encoding.encode", `${input}`.toWellFormed());
  }

  encodeInto(input: string, destination: Uint8Array): { read: number; written: number } {
    // One more unit than can fit, so that a pair is not cut into a lone surrogate that fits.
    const bytes = this.encode(input.slice(0, destination.length + 1));
    let written = Math.min(bytes.length, destination.length);
    while (written < bytes.length && (bytes[written] & 0xc0) === 0x80) written--;
    const fitting = bytes.subarray(0, written);
    destination.set(fitting);
    return { read: new TextDecoder("utf-8", { ignoreBOM: true }).decode(fitting).length, written };
  }
}

const NO_BYTES = new Uint8Array();

export class TextDecoder {
  readonly #encoding: string;
  readonly #fatal: boolean;
  readonly #ignoreBOM: boolean;
  /** The start of a character that the last chunk cut short. */
  #pending: Uint8Array = NO_BYTES;
  #atStart = true;

  constructor(label = "utf-8", options?: { fatal?: boolean; ignoreBOM?: boolean } | null) {
    this.#encoding = label === "utf-8" ? label : host("encoding.name", `${label}`);
    this.#fatal = Boolean(options?.fatal);
    this.#ignoreBOM = Boolean(options?.ignoreBOM);
  }

  get encoding(): string { return this.#encoding; }
  get fatal(): boolean { return this.#fatal; }
  get ignoreBOM(): boolean { return this.#ignoreBOM; }
  get [Symbol.toStringTag](): string { return "TextDecoder"; }

  decode(input: BufferSource = NO_BYTES, options?: { stream?: boolean } | null): string {
    const bytes = this.#pending.length > 0 ? concat([this.#pending, bytesOf(input)]) : bytesOf(input);
    const whole = options?.stream ? host<number>("encoding.whole", this.#encoding, bytes) : bytes.length;
    const dropsMark = this.#atStart && !this.#ignoreBOM && this.#encoding.startsWith("utf-");
    this.#pending = bytes.slice(whole);
    this.#atStart = !options?.stream || (this.#atStart && whole === 0);
    const text = host<string>("encoding.decode", this.#encoding, bytes.subarray(0, whole), this.#fatal);
    return dropsMark && text.startsWith("\ufeff") ? text.slice(1) : text;
  }
}
