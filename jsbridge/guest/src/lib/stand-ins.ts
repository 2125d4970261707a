// Builds each of Node's modules that has no library of its own: other names for one that has, and
// modules that only need to import. Their harmless queries answer, and real use throws.
import { library, unsupported } from "palisade:runtime";
import { TOKEN } from "./_http/token";
import { networkModules } from "./_stand-ins/network";
import { refusing, type Table } from "./_stand-ins/refusing";
import { systemModules } from "./_stand-ins/system";

function pick(module: string, names: string): object {
  return Object.fromEntries(names.split(" ").map((name) => [name, library(module)[name]]));
}

const aliases: Table = {
  sys: () => library("node:util"),
  "assert/strict": () => library("node:assert").strict,
  _stream_duplex: () => library("node:stream").Duplex,
  _stream_passthrough: () => library("node:stream").PassThrough,
  _stream_readable: () => library("node:stream").Readable,
  _stream_transform: () => library("node:stream").Transform,
  _stream_writable: () => library("node:stream").Writable,
  _stream_wrap: () => refusing(unsupported, "_stream_wrap", "JSStreamSocket").JSStreamSocket,
  _tls_common: () => ({ ...pick("node:tls", "SecureContext createSecureContext"), ...refusing(unsupported, "_tls_common", "translatePeerCertificate") }),
  _tls_wrap: () => pick("node:tls", "TLSSocket Server createServer connect"),
  _http_agent: () => pick("node:http", "Agent globalAgent"),
  _http_client: () => pick("node:http", "ClientRequest"),
  _http_common: () => ({
    ...refusing(unsupported, "_http_common", "freeParser HTTPParser isLenient prepareError"),
    ...symbols("kIncomingMessage kSkipPendingData"),
    _checkInvalidHeaderChar: (value: string) => /[^\t -~\x80-\xff]/.test(value),
    _checkIsHttpToken: (name: string) => TOKEN.test(name),
    chunkExpression: /\bchunked\b/i, continueExpression: /\b100-continue\b/i, CRLF: "\r\n", methods: library("node:http").METHODS, parsers: {},
  }),
  _http_incoming: () => ({ ...pick("node:http", "IncomingMessage"), ...refusing(unsupported, "_http_incoming", "readStart readStop") }),
  _http_outgoing: () => ({
    ...pick("node:http", "OutgoingMessage validateHeaderName validateHeaderValue"),
    ...refusing(unsupported, "_http_outgoing", "parseUniqueHeadersOption"),
    ...symbols("kHighWaterMark kUniqueHeaders"),
  }),
  _http_server: () => ({
    ...pick("node:http", "STATUS_CODES Server ServerResponse"),
    ...refusing(unsupported, "_http_server", "setupConnectionsTracking storeHTTPOptions _connectionListener httpServerPreClose"),
    ...symbols("kServerResponse kConnectionsCheckingInterval"),
  }),
};

const symbols = (names: string) => Object.fromEntries(names.split(" ").map((name) => [name, Symbol(name)]));

const modules: Table = { ...aliases, ...networkModules, ...systemModules };

export default (name: string): unknown => modules[name]?.() ?? unsupported(`node:${name}`);
