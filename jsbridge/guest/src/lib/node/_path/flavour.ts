// What POSIX and Windows paths share. They differ in their separators and in what a root is.
import type * as globs from "palisade:glob";
import { library } from "palisade:runtime";
import { invalidType, requireString } from "../_core/errors";

export interface Parsed { root: string; dir: string; base: string; ext: string; name: string }

export interface Syntax {
  sep: string;
  delimiter: string;
  /** Returns the path with every separator as "/". */
  slashed(path: string): string;
  /** Splits off the drive or share, and says how long the root is and whether it is absolute. */
  root(path: string): { device: string; length: number; absolute: boolean };
  /** Returns a name as it is compared. */
  fold(name: string): string;
}

const cwd = () => library<{ cwd(): string }>("node:process").cwd();

function extensionOf(base: string): string {
  const dot = base.lastIndexOf(".");
  return dot <= 0 || base === ".." ? "" : base.slice(dot);
}

export function flavour({ sep, delimiter, slashed, root, fold }: Syntax) {
  function collapse(rest: string, absolute: boolean): string {
    const names: string[] = [];
    for (const name of slashed(rest).split("/")) {
      if (name === "" || name === ".") continue;
      if (name !== "..") names.push(name);
      else if (names.length > 0 && names.at(-1) !== "..") names.pop();
      else if (!absolute) names.push(name);
    }
    return names.join(sep);
  }

  function normalize(path: string): string {
    const { device, length, absolute } = root(requireString(path));
    const rest = collapse(path.slice(length), absolute) || (absolute ? "" : ".");
    // On Windows, a name with a colon must not come to be read as a drive.
    const guard = sep !== "/" && length === 0 && (/^[a-z]:/i.test(rest) || /:(?:[\\/]|$)/.test(path)) ? `.${sep}` : "";
    return guard + device + (absolute ? sep : "") + rest + (rest && slashed(path).endsWith("/") ? sep : "");
  }

  function resolve(...paths: string[]): string {
    let device = "", rest = "", absolute = false;
    for (let i = paths.length - 1; i >= -1 && !(absolute && (device || sep === "/")); i--) {
      const path = i < 0 ? cwd() : requireString(paths[i], `paths[${i}]`);
      const start = root(path);
      if (device && start.device && fold(start.device) !== fold(device)) continue;
      device ||= start.device;
      if (!absolute) [rest, absolute] = [`${path.slice(start.length)}/${rest}`, start.absolute];
    }
    return device + (absolute ? sep : "") + collapse(rest, absolute) || ".";
  }

  function join(...paths: string[]): string {
    const given = paths.filter((path) => requireString(path) !== "");
    const joined = given.join(sep);
    // Only the first part can start a Windows share.
    return normalize(sep === "/" || /^[\\/]{2}[^\\/]/.test(given[0] ?? "") ? joined : joined.replace(/^[\\/]+/, sep));
  }

  function relative(from: string, to: string): string {
    const [source, target] = [resolve(requireString(from, "from")), resolve(requireString(to, "to"))];
    if (fold(root(source).device) !== fold(root(target).device)) return target;
    const [up, down] = [source, target].map((path) => path.split(sep).filter(Boolean));
    let shared = 0;
    while (shared < up.length && shared < down.length && fold(up[shared]) === fold(down[shared])) shared++;
    return [...up.slice(shared).fill(".."), ...down.slice(shared)].join(sep);
  }

  /** Finds the last name that follows the first `from` characters. */
  function lastName(path: string, from: number): { start: number; base: string } {
    const plain = slashed(path);
    let end = plain.length;
    while (end > from && plain[end - 1] === "/") end--;
    const start = end > from ? Math.max(from, plain.lastIndexOf("/", end - 1) + 1) : from;
    return { start, base: path.slice(start, end) };
  }

  function parse(path: string): Parsed {
    const { length } = root(requireString(path));
    const { start, base } = lastName(path, length);
    const ext = extensionOf(base);
    return { root: path.slice(0, length), dir: path.slice(0, Math.max(length, start - 1)), base, ext, name: base.slice(0, base.length - ext.length) };
  }

  function dirname(path: string): string {
    const { dir, base } = parse(path);
    return sep === "/" && dir === "/" && base && path[1] === "/" ? "//" : dir || ".";
  }

  function basename(path: string, suffix = ""): string {
    requireString(suffix, "suffix");
    const { base } = lastName(path, root(requireString(path)).device.endsWith(":") ? 2 : 0);
    if (suffix === path) return "";
    return suffix && base !== suffix && base.endsWith(suffix) ? base.slice(0, -suffix.length) : base;
  }

  function format(parts: Partial<Parsed>): string {
    if (parts === null || typeof parts !== "object") throw invalidType("pathObject", "of type object", parts);
    const { ext, name } = parts;
    const dir = parts.dir || parts.root;
    const base = parts.base || `${name || ""}${ext && ext[0] !== "." ? "." : ""}${ext || ""}`;
    return !dir ? base : dir === parts.root ? dir + base : dir + sep + base;
  }

  function toNamespacedPath(path: string): string {
    if (sep === "/" || typeof path !== "string" || path === "") return path;
    const resolved = resolve(path);
    if (/^\\\\[^?.]/.test(resolved)) return `\\\\?\\UNC\\${resolved.slice(2)}`;
    return /^[a-z]:\\/i.test(resolved) ? `\\\\?\\${resolved}` : resolved;
  }

  return {
    resolve, normalize, join, relative, toNamespacedPath, dirname, basename, format, parse, sep, delimiter,
    isAbsolute: (path: string): boolean => root(requireString(path)).absolute,
    extname: (path: string): string => extensionOf(basename(path)),
    matchesGlob: (path: string, pattern: string): boolean =>
      library<typeof globs>("palisade:glob").compile(requireString(pattern, "pattern"), sep === "/" ? "linux" : "win32").match(requireString(path)),
    _makeLong: toNamespacedPath,
  };
}
