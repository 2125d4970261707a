// What each function asks of the host is a seed of FuzzOperations.
import crypto from "node:crypto";
import fs from "node:fs";
import { createRequire } from "node:module";
import zlib from "node:zlib";

const own = (name) => import.meta.dirname + "/" + name;
const refused = (...attempts) => attempts.forEach((attempt) => { try { attempt() } catch {} });
const key = Buffer.alloc(32, 7), iv = key.subarray(0, 12), text = Buffer.from("héllo, héllo");
const place = "https://shop.example/a?b#c";
const rsa = () => crypto.generateKeyPairSync("rsa", { modulusLength: 1024 });

export default [
  () => ["hex", "base64url", "latin1", "utf16le"].map((encoding) => Buffer.from(Buffer.alloc(300, text).toString(encoding), encoding)),
  () => [Buffer.alloc(300, text).lastIndexOf("llo", -2), Buffer.alloc(300, text).swap16().compare(key)],
  () => [new TextDecoder("shift_jis").decode(text, { stream: true }), new TextDecoder("utf-16le", { fatal: true }).decode(text)],
  () => [zlib.gunzipSync(zlib.gzipSync(text, { level: 1 })), zlib.inflateRawSync(zlib.deflateRawSync(text)), zlib.crc32(text, 1)],
  () => zlib.brotliDecompressSync(zlib.brotliCompressSync(text)),
  () => new Promise((done) => zlib.createDeflate().end(text).pipe(zlib.createInflate()).on("end", done).resume()),
  () => [crypto.createHash("sha256").update(Buffer.alloc(300)).copy().digest(), crypto.hash("sha3-256", "a"), crypto.createHmac("sha1", key).update(text).digest()],
  () => [crypto.pbkdf2Sync(key, iv, 2, 20, "sha512"), crypto.hkdfSync("sha256", key, iv, text, 9), crypto.scryptSync(key, iv, 9, { N: 16 }), crypto.randomBytes(9)],
  ...[["aes-256-gcm", iv], ["chacha20-poly1305", iv], ["aes-256-cbc", key.subarray(16)], ["aes-256-ctr", key.subarray(16)]].map(([name, nonce]) => () => {
    const cipher = crypto.createCipheriv(name, key, nonce), sealed = Buffer.concat([cipher.update(key), cipher.final()]);
    crypto.createDecipheriv(name, key, nonce).update(sealed);
  }),
  ...[() => crypto.generateKeyPairSync("ec", { namedCurve: "P-256" }), () => crypto.generateKeyPairSync("ed25519"), rsa].flatMap((generate) => [
    () => { const pair = generate(), hash = pair.publicKey.asymmetricKeyType === "ed25519" ? null : "sha256"; crypto.verify(hash, text, pair.publicKey, crypto.sign(hash, text, pair.privateKey)) },
    () => crypto.createPrivateKey({ key: generate().privateKey.export({ format: "jwk" }), format: "jwk" }),
    () => crypto.createPrivateKey({ key: generate().privateKey.export({ format: "der", type: "pkcs8", cipher: "aes-128-cbc", passphrase: "p" }), format: "der", type: "pkcs8", passphrase: "p" }),
  ]),
  () => { const pair = rsa(); crypto.privateDecrypt(pair.privateKey, crypto.publicEncrypt(pair.publicKey, text)) },
  () => crypto.diffieHellman(crypto.generateKeyPairSync("x25519")),
  () => Object.assign(new URL("../ü?x", place), { host: "b.example:8", pathname: "/%2e", search: "é" }),
  () => [new Intl.NumberFormat("de-DE", { style: "currency", currency: "EUR", minimumFractionDigits: 1 }).formatToParts(-1234.5), 12n.toLocaleString("en-IN")],
  () => [new Intl.DateTimeFormat("fr", { timeZone: "Europe/Paris", month: "long", hour: "numeric", timeZoneName: "short" }).format(1e12), Date.parse("4 Mar 2026 9:30")],
  () => ["a10".localeCompare("Ä9", "en", { numeric: true }), new Intl.PluralRules("en", { type: "ordinal" }).select(2), new Intl.RelativeTimeFormat("es").format(-1, "day"), "I".toLocaleLowerCase("en")],
  async () => (await fetch(place, { method: "POST", body: "a=1", headers: { authorization: "Basic YQ==" } })).text(),
  () => fetch(place, { headers: { location: "/again" } }).catch(() => {}),
  async () => (await fetch(place, { method: "PUT", body: new Blob([text]).stream(), duplex: "half" })).body.getReader().read(),
  () => { const form = new FormData(); form.set("a", "b"); form.set("f", new Blob([text]), 'x".txt'); return new Response(form).formData() },
  async () => new (await import("@sensigo/realm")).GenericHttpAdapter("shop", { base_url: place }).fetch("orders", { id: 1 }, {}),
  () => { const file = fs.openSync(own("data/own.txt")); fs.readSync(file, Buffer.alloc(2), 0, 2, 1); fs.fstatSync(file); refused(() => fs.writeSync(file, text), () => fs.ftruncateSync(file)) },
  () => refused(() => fs.readdirSync(own("data")), () => fs.readFileSync(own(".env")), () => fs.readFileSync(own("../private/key")), () => fs.openSync(own("data/own.txt"), "a+"), () => process.env.PRIVATE),
  () => refused(() => fs.writeFileSync(own("new"), text), () => fs.rmSync(own("data"), { recursive: true }), () => fs.renameSync(own("link/key"), own("key")), () => fs.copyFileSync(own(".env"), own("env"))),
  () => createRequire(import.meta.url)("./lib.cjs"),
  () => new Promise((done) => { clearInterval(setInterval(done, 9)); setTimeout(done, 1); console.log(new Error("logged").stack) }),
  async () => { throw new (await import("@sensigo/realm")).WorkflowError("on purpose", { code: "A", category: "ENGINE", agentAction: "stop", retryable: true, details: { a: 1 } }) },
];
