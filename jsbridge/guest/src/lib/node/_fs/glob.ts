import path from "node:path";
import type * as globs from "palisade:glob";
import { library } from "palisade:runtime";
import { requireString } from "../_core/errors";
import { codeOf, type PathLike, pathOf } from "./arguments";
import { constants } from "./constants";
import { lstat, readdir } from "./paths";
import { Dirent } from "./stats";

export interface GlobOptions {
  cwd?: PathLike;
  withFileTypes?: boolean;
  exclude?: string[] | ((entry: string | Dirent) => boolean);
}

/** Lists a folder, or nothing if it is not there. A refusal is thrown: an empty result would mislead. */
function entriesOf(folder: string): Dirent[] {
  try {
    return readdir(folder, { withFileTypes: true }) as Dirent[];
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return [];
    throw error;
  }
}

export function glob(patterns: string | string[], { cwd = ".", withFileTypes, exclude = [] }: GlobOptions = {}): (string | Dirent)[] {
  const { braceExpand, compile } = library<typeof globs>("palisade:glob");
  const at = (name: string) => path.resolve(pathOf(cwd), name);
  const excluded = typeof exclude === "function" ? [] : exclude.map((pattern) => compile(at(pattern)));
  const isExcluded = (name: string, entry: Dirent) =>
    typeof exclude === "function" ? exclude(withFileTypes ? entry : name) : excluded.some((pattern) => pattern.match(at(name)));
  const found = new Map<string, Dirent>();

  for (const pattern of [patterns].flat().flatMap((given) => braceExpand(requireString(given, "patterns")))) {
    // The walk starts after the names that hold no wildcard.
    const names = pattern.split("/");
    const wild = names.findIndex((name) => /[*?[(]/.test(name));
    const start = path.normalize(wild < 0 ? pattern : `${names.slice(0, wild).join("/") || (wild ? "" : ".")}/`).replace(/(.)\/$/, "$1");
    const rest = wild < 0 ? "" : names.slice(wild).join("/");
    if (/^(?:\*\*\/?)*$/.test(rest)) {
      const stats = lstat(at(start), { throwIfNoEntry: false });
      const entry = stats && new Dirent(path.basename(start), stats.mode & constants.S_IFMT, path.dirname(at(start)));
      if (entry && !isExcluded(start, entry)) found.set(start, entry);
    }
    const matcher = compile(rest);
    const folders = rest ? [""] : [];
    for (const below of folders) {
      for (const entry of entriesOf(at(path.join(start, below)))) {
        const relative = below + (entry.name as string);
        const name = path.join(start, relative);
        if (isExcluded(name, entry)) continue;
        if (matcher.match(entry.isDirectory() ? `${relative}/` : relative)) found.set(name, entry);
        if (entry.isDirectory() && matcher.match(relative, true)) folders.push(`${relative}/`);
      }
    }
  }
  return withFileTypes ? [...found.values()] : [...found.keys()];
}
