// The argument errors that Node's modules share.
import { codedError } from "palisade:runtime";

function received(value: unknown): string {
  if (value === null || value === undefined) return `${value}`;
  if (typeof value === "function") return `function ${value.name}`;
  if (typeof value === "object") return `an instance of ${value.constructor?.name ?? "Object"}`;
  if (typeof value === "string") return `type string ('${value.length > 28 ? `${value.slice(0, 25)}...` : value}')`;
  return `type ${typeof value} (${String(value)}${typeof value === "bigint" ? "n" : ""})`;
}

export function invalidType(name: string, expected: string, value: unknown): Error {
  return codedError(TypeError, "ERR_INVALID_ARG_TYPE", `The "${name}" argument must be ${expected}. Received ${received(value)}`);
}

export function invalidValue(name: string, value: unknown, reason = "is invalid"): Error {
  return codedError(TypeError, "ERR_INVALID_ARG_VALUE", `The argument '${name}' ${reason}. Received ${typeof value === "string" ? `'${value}'` : received(value)}`);
}

export function outOfRange(name: string, range: string, value: unknown): Error {
  return codedError(RangeError, "ERR_OUT_OF_RANGE", `The value of "${name}" is out of range. It must be ${range}. Received ${value}`);
}

export function requireType(value: unknown, name: string, type: "string" | "number" | "boolean" | "function" | "object"): void {
  if (typeof value !== type || value === null) throw invalidType(name, `of type ${type}`, value);
}

export function requireString(value: unknown, name = "path"): string {
  if (typeof value !== "string") throw invalidType(name, "of type string", value);
  return value;
}

export function requireInteger(value: number, name: string, min = 0, max = Number.MAX_SAFE_INTEGER): void {
  requireType(value, name, "number");
  if (!Number.isInteger(value)) throw outOfRange(name, "an integer", value);
  if (value < min || value > max) throw outOfRange(name, `>= ${min} && <= ${max}`, value);
}

export function requireSignal(signal: unknown, name: string): void {
  if (signal !== undefined && !("aborted" in Object(signal))) throw invalidType(name, "an instance of AbortSignal", signal);
}

export function abortError(cause: unknown): Error {
  return Object.assign(new Error("The operation was aborted", { cause }), { code: "ABORT_ERR", name: "AbortError" });
}
