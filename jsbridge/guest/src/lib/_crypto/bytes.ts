// Arguments and results of node:crypto and node:zlib. Buffer is loaded only when one is needed.
import { codedError, library } from "palisade:runtime";

/** What the host takes as data. Text stands for its UTF-8. */
export type Data = string | Uint8Array;
export type Buffer = Uint8Array & { toString(encoding?: string): string };
export type Callback<T> = (error: unknown, result?: T) => void;

interface BufferClass {
  from(text: string, encoding?: string): Buffer;
  from(memory: ArrayBufferLike, offset: number, length: number): Buffer;
}

const bufferClass = () => library<{ Buffer: BufferClass }>("node:buffer").Buffer;

export const NO_BYTES: Uint8Array = new Uint8Array();

export function invalidType(name: string, expected: string, value: unknown): Error {
  const received = value === null || value === undefined ? value : `type ${typeof value}`;
  return codedError(TypeError, "ERR_INVALID_ARG_TYPE", `The "${name}" argument must be ${expected}. Received ${received}`);
}

export function invalidValue(name: string, value: unknown): Error {
  return codedError(TypeError, "ERR_INVALID_ARG_VALUE", `The argument '${name}' is invalid. Received ${String(value)}`);
}

export function requireString(value: unknown, name: string): string {
  if (typeof value !== "string") throw invalidType(name, "of type string", value);
  return value;
}

export function requireInteger(value: unknown, name: string, min = 0, max = 2 ** 31 - 1): number {
  if (typeof value !== "number") throw invalidType(name, "of type number", value);
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  throw codedError(RangeError, "ERR_OUT_OF_RANGE", `The value of "${name}" is out of range. It must be an integer >= ${min} && <= ${max}. Received ${value}`);
}

export function isBinary(value: unknown): value is ArrayBufferLike | ArrayBufferView {
  return ArrayBuffer.isView(value) || value instanceof ArrayBuffer || value instanceof SharedArrayBuffer;
}

/** Returns a view of the same memory. */
export function viewOf(value: unknown, name: string): Uint8Array {
  if (!isBinary(value)) throw invalidType(name, "an instance of ArrayBuffer, Buffer, TypedArray, or DataView", value);
  return ArrayBuffer.isView(value) ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength) : new Uint8Array(value);
}

export function bytesOf(value: unknown, name: string, encoding?: string | null): Uint8Array {
  return viewOf(typeof value === "string" ? bufferClass().from(value, encoding && encoding !== "buffer" ? encoding : "utf8") : value, name);
}

export function dataOf(value: unknown, name: string, encoding?: string | null): Data {
  const isText = typeof value === "string" && (!encoding || encoding === "utf8" || encoding === "utf-8");
  return isText ? value.toWellFormed() : bytesOf(value, name, encoding);
}

/** As dataOf, for the calls that take no bare ArrayBuffer. */
export function updateData(data: unknown, encoding?: string): Data {
  if (typeof data === "string" || ArrayBuffer.isView(data)) return dataOf(data, "data", encoding);
  throw invalidType("data", "of type string or an instance of Buffer, TypedArray, or DataView", data);
}

export const toBuffer = (bytes: Uint8Array): Buffer => bufferClass().from(bytes.buffer, bytes.byteOffset, bytes.length);

/** Returns text in an encoding, or with none a Buffer. Text from the host is encoded already. */
export function encode(result: Data, encoding?: string | null): string | Buffer {
  if (typeof result === "string") return result;
  return encoding && encoding !== "buffer" ? toBuffer(result).toString(encoding) : toBuffer(result);
}
