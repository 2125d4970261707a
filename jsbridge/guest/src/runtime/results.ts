// Turns what project code returned into JSON for the host.
import { messageOf } from "./failure";
import { host, type Plain, stringify } from "./host";

/** A result that the contract does not allow. The message completes "Handler 'x' …". */
export class BadResult extends Error {}

const RESULT_KEYS = ["data", "warn", "abort", "state_update"];

const describe = (value: unknown) =>
  value === undefined || value === null ? String(value)
  : Array.isArray(value) ? "an array"
  : value instanceof Error ? `an Error ("${messageOf(value)}")`
  : (lostAsEmpty(value) ?? `a ${typeof value}`);

/** What JSON would write as {}, and so lose. */
function lostAsEmpty(value: object): string | undefined {
  if (value instanceof Promise) return "a Promise that was not awaited";
  if (value instanceof Map && value.size > 0) return "a Map";
  return value instanceof Set && value.size > 0 ? "a Set" : undefined;
}

/** Finds the first thing that JSON cannot hold. It returns what it is, and then the path to it. */
function findUnwritable(value: unknown, open: Set<unknown>): string[] | undefined {
  if (typeof value !== "bigint" && (typeof value !== "object" || value === null)) return undefined;
  if (typeof (value as { toJSON?: unknown }).toJSON === "function") return undefined;
  if (typeof value === "bigint") return ["a BigInt"];
  const problem = open.has(value) ? "a circular reference" : lostAsEmpty(value);
  if (problem) return [problem];
  open.add(value);
  for (const key of Object.keys(value)) {
    const found = findUnwritable((value as Fields)[key], open);
    if (found) return found.toSpliced(1, 0, Array.isArray(value) ? `[${key}]` : `.${key}`);
  }
  open.delete(value);
  return undefined;
}

export function toJSON(value: unknown, name: string): string | undefined {
  let text: string | undefined;
  let problem: string | undefined;
  try {
    text = stringify(value);
    if (text === undefined && value !== undefined) problem = describe(value);
    else if (!text?.includes("{}")) return text;
  } catch (thrown) {
    if (!(thrown instanceof TypeError) || !/circular|bigint/i.test(messageOf(thrown))) throw thrown;
    problem = messageOf(thrown);
  }
  const [what = problem, ...path] = findUnwritable(value, new Set()) ?? [];
  if (what === undefined) return text;
  throw new BadResult(`returned a result that JSON cannot hold: ${what} at ${name}${path.join("")}`);
}

const { getOwnPropertyDescriptor } = Object;
const dates = Date.prototype;
const dateMethods = (["toJSON", "toISOString", "valueOf", Symbol.toPrimitive] as const).map((key) => ({ key, method: dates[key] }));
const datesAreUnchanged = () => dateMethods.every(({ key, method }) => getOwnPropertyDescriptor(dates, key)?.value === method);

/** The host reads plain data from the heap, much faster than we can write it. Anything else goes as text. */
export function toOutput(value: unknown, name: string): string | undefined {
  const found = host<"plain" | "dates" | undefined>("task.take", value as Plain);
  return found === "plain" || (found === "dates" && datesAreUnchanged()) ? undefined : toJSON(value, name);
}

function noteOf(note: unknown): string | undefined {
  if (!note) return undefined;
  const message = typeof note === "string" ? note : (note as { message?: unknown }).message;
  return message === undefined ? "no message given" : String(message);
}

type Fields = Record<string, unknown>;

function requireObject(result: unknown, shape: string): Fields {
  if (typeof result !== "object" || result === null || Array.isArray(result) || result instanceof Error || result instanceof Map) {
    throw new BadResult(`returned ${describe(result)}, not ${shape}. Wrap the output in 'data': return { data: … }`);
  }
  return result as Fields;
}

// Realm completes such a step with {}, and the output is lost.
function requireWrapped(result: Fields, known: string[]): void {
  if (result.data !== undefined) return;
  const stray = Object.keys(result).filter((key) => !known.includes(key) && result[key] !== undefined);
  if (stray.length > 0) {
    throw new BadResult(`returned { ${stray.slice(0, 5).join(", ")} } with no 'data'. Wrap the output in 'data': return { data: { ${stray[0]} } }`);
  }
}

/** The output, and what else the result says. */
export interface Encoded {
  data?: string;
  rest?: string;
}

export function encodeHandlerResult(returned: unknown): Encoded {
  const result = requireObject(returned, "a result object");
  const abort = noteOf(result.abort);
  if (abort !== undefined) return { rest: stringify({ abort }) };
  requireWrapped(result, RESULT_KEYS);
  const warn = noteOf(result.warn);
  return { data: toOutput(result.data, "data"), rest: warn === undefined ? undefined : stringify({ warn }) };
}

export function encodeAdapterResult(returned: unknown): Encoded {
  const result = requireObject(returned, "{ status, data }");
  requireWrapped(result, ["status", "data"]);
  return { data: toOutput(result.data, "data"), rest: toJSON({ status: result.status }, "the result") };
}
