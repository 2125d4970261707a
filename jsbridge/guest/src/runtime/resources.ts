import { host } from "./host";

type Source = "resources" | "params";

/** The traps of one object whose members the host holds. They are methods, so that making one costs little. */
class Fetcher implements ProxyHandler<object> {
  declare fetched: Set<string> | undefined;
  declare isWhole: boolean | undefined;
  declare source: Source;

  constructor(source: Source) { this.source = source; }

  fetch(target: object, key: string | symbol): object {
    if (typeof key === "string" && !(this.fetched ??= new Set()).has(key)) {
      this.fetched.add(key);
      const value = host<unknown>(`${this.source}.get`, key);
      if (value !== undefined) Object.defineProperty(target, key, { value, writable: true, enumerable: true, configurable: true });
    }
    return target;
  }

  fetchAll(target: object): object {
    if (this.isWhole) return target;
    this.isWhole = true;
    // Keys read earlier go back in, so that the order is the run's.
    for (const key of host<string[]>(`${this.source}.names`)) {
      const descriptor = Reflect.getOwnPropertyDescriptor(this.fetch(target, key), key);
      if (descriptor && Reflect.deleteProperty(target, key)) Object.defineProperty(target, key, descriptor);
    }
    return target;
  }

  get(target: object, key: string | symbol): unknown { return Reflect.get(this.fetch(target, key), key); }
  has(target: object, key: string | symbol) { return Reflect.has(this.fetch(target, key), key); }
  deleteProperty(target: object, key: string | symbol) { return Reflect.deleteProperty(this.fetch(target, key), key); }
  getOwnPropertyDescriptor(target: object, key: string | symbol) { return Reflect.getOwnPropertyDescriptor(this.fetch(target, key), key); }
  defineProperty(target: object, key: string | symbol, to: PropertyDescriptor) { return Reflect.defineProperty(this.fetch(target, key), key, to); }
  ownKeys(target: object) { return Reflect.ownKeys(this.fetchAll(target)); }
  preventExtensions(target: object) { return Reflect.preventExtensions(this.fetchAll(target)); }
}

// Taken before the global one is wrapped, which makes it slower.
const NativeProxy = Proxy;

/**
 * `context.resources`, or large `run_params`. Each member is fetched when it is
 * first read, so a call costs the same however large the run is.
 */
export const lazyObject = (source: Source): object => new NativeProxy({}, new Fetcher(source));
