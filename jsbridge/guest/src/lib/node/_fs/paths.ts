// The operations on a path, in their synchronous form.
import path from "node:path";
import { host } from "palisade:runtime";
import { abortError, invalidType } from "../_core/errors";
import {
  codeOf, type Data, decode, encode, encodeName, flagsOf, integer, modeOf, type Options, type OptionsOrEncoding, optionsOf, type PathLike, pathOf,
} from "./arguments";
import { constants } from "./constants";
import { close, fsync, ftruncate, open, write } from "./descriptors";
import { Dirent, type HostStats, Stats } from "./stats";

function withFile<T>(file: PathLike | number, { flag, mode }: Options, use: (fd: number) => T): T {
  if (typeof file === "number") return use(file);
  const fd = open(file, flag, mode);
  try {
    return use(fd);
  } finally {
    close(fd);
  }
}

function unlessAborted(given?: OptionsOrEncoding): Options {
  const options = optionsOf(given);
  if (options.signal?.aborted) throw abortError(options.signal.reason);
  return options;
}

export function readFile(file: PathLike | number, given?: OptionsOrEncoding): string | Uint8Array {
  const options = unlessAborted(given);
  const bytes = typeof file !== "number" && (options.flag ?? "r") === "r"
    ? host<Uint8Array>("disk.readFile", pathOf(file))
    : withFile(file, options, (fd) => (fd === 0 ? new Uint8Array() : host<Uint8Array>("disk.readRest", fd)));
  return decode(bytes, options.encoding);
}

export function writeFile(file: PathLike | number, data: Data, given?: OptionsOrEncoding): void {
  const options = unlessAborted(given);
  const [content, flag] = [encode(data, options.encoding), options.flag ?? "w"];
  if (typeof file !== "number" && !options.flush) return host("disk.writeFile", pathOf(file), content, flagsOf(flag), modeOf(options.mode, 0o666));
  withFile(file, { ...options, flag }, (fd) => {
    write(fd, content);
    if (options.flush) fsync(fd);
  });
}

export function appendFile(file: PathLike | number, data: Data, given?: OptionsOrEncoding): void {
  const options = optionsOf(given);
  writeFile(file, data, { ...options, flag: options.flag ?? "a" });
}

const describer = (operation: string) => (file: PathLike, options?: Options): Stats | undefined => {
  try {
    return new Stats(host<HostStats>(operation, pathOf(file)), options?.bigint);
  } catch (error) {
    // Asked this way it is a probe, like existsSync, and what is refused is not there.
    if (options?.throwIfNoEntry === false && ["ENOENT", "ENOTDIR", "ERR_ACCESS_DENIED"].includes(codeOf(error)!)) return undefined;
    throw error;
  }
};

export const stat = describer("disk.stat");
export const lstat = describer("disk.lstat");

export function readdir(folder: PathLike, given?: OptionsOrEncoding): (string | Uint8Array | Dirent)[] {
  const { encoding, recursive, withFileTypes } = optionsOf(given);
  const top = pathOf(folder);
  const found = [];
  const folders = [""];
  for (const below of folders) {
    const parent = below ? path.join(top, below) : top;
    for (const [name, type] of host<[string, number][]>("disk.readdir", parent)) {
      const relative = below ? `${below}/${name}` : name;
      found.push(withFileTypes ? new Dirent(encodeName(name, encoding), type, parent) : encodeName(relative, encoding));
      if (recursive && type === constants.S_IFDIR) folders.push(relative);
    }
  }
  return found;
}

export function mkdir(folder: PathLike, given?: Options | string | number | null): string | undefined {
  const options = typeof given === "object" ? (given ?? {}) : { mode: given };
  let first = pathOf(folder);
  const made = host<number | undefined>(options.recursive ? "disk.mkdirs" : "disk.mkdir", first, modeOf(options.mode, 0o777));
  if (!made) return undefined;
  for (let i = 1; i < made; i++) first = path.dirname(first);
  return first;
}

export function rm(file: PathLike, options?: Options): void {
  try {
    host("disk.rm", pathOf(file), Boolean(options?.recursive));
  } catch (error) {
    if (!options?.force || codeOf(error) !== "ENOENT") throw error;
  }
}

export function rmdir(folder: PathLike, options?: Options): void {
  if (options?.recursive && lstat(folder)!.isDirectory()) rm(folder, options);
  else host("disk.rmdir", pathOf(folder));
}

function microseconds(time: Date | number | string): number {
  if (time instanceof Date) return time.getTime() * 1000;
  if (!["number", "string"].includes(typeof time) || !Number.isFinite(Number(time))) throw invalidType("time", "an instance of Date or an Time in seconds", time);
  return Number(time) < 0 ? Date.now() * 1000 : Math.round(Number(time) * 1e6);
}

export function utimes(file: PathLike, accessed: Date | number | string, modified: Date | number | string): void {
  host("disk.utimes", pathOf(file), microseconds(accessed), microseconds(modified));
}

const namer = (operation: string) => (file: PathLike, options?: OptionsOrEncoding) =>
  encodeName(host<string>(operation, pathOf(file)), optionsOf(options).encoding);

export const readlink = namer("disk.readlink");
export const mkdtemp = namer("disk.mkdtemp");
export const realpath = (file: PathLike, options?: OptionsOrEncoding) => namer("disk.realpath")(file === "" ? "." : file, options);

export const access = (file: PathLike, mode?: number | null): void => host("disk.access", pathOf(file), integer(mode ?? 0, "mode", 0, 7));
export const unlink = (file: PathLike): void => host("disk.unlink", pathOf(file));
export const chmod = (file: PathLike, mode: string | number): void => host("disk.chmod", pathOf(file), modeOf(mode));
export const rename = (from: PathLike, to: PathLike): void => host("disk.rename", pathOf(from, "oldPath"), pathOf(to, "newPath"));
export const truncate = (file: PathLike, size?: number): void => withFile(file, { flag: constants.O_WRONLY }, (fd) => ftruncate(fd, size));

export function copyFile(from: PathLike, to: PathLike, mode = 0): void {
  host("disk.copyFile", pathOf(from, "src"), pathOf(to, "dest"), Boolean(mode & constants.COPYFILE_EXCL));
}

export const fchmod = (fd: number, mode: string | number) => chmod(host<string>("disk.pathOf", fd), mode);
export const futimes = (fd: number, accessed: Date | number, modified: Date | number) => utimes(host<string>("disk.pathOf", fd), accessed, modified);
