import { host } from "palisade:runtime";

export type Bytes = Uint8Array<ArrayBuffer>;

export const encodeText = (text: string): Bytes => host("encoding.encode", text.toWellFormed());

/** Decodes UTF-8, less its byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  return withoutMark(host<string>("encoding.decode", "utf-8", bytes));
}

export const withoutMark = (text: string): string => (text[0] === "\ufeff" ? text.slice(1) : text);

/** Returns a view of a buffer's or a view's memory, and nothing for any other value. */
export function viewOf(value: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return value instanceof ArrayBuffer ? new Uint8Array(value) : undefined;
}
