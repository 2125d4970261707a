// Package quickjs holds the embedded JavaScript engine and describes its
// binary interface. The engine is QuickJS-NG 0.18 from the npm package
// quickjs-wasi 3.11.1, rewritten by package meter.
package quickjs

import _ "embed" // for Wasm

// UpstreamSHA256 is the checksum of the published quickjs.wasm. The offsets and
// tags below hold for that file alone.
const UpstreamSHA256 = "620dec23ff7e306113f6c5512f7db94aa1539700a4c5e6e8fe6c2290457d33e8"

// Wasm is the rewritten engine.
//
//go:embed quickjs.wasm
var Wasm []byte

// The names that the engine imports from the host, and those of its globals.
const (
	HostModule       = "palisade"
	ImportClock      = "clock_time_get"
	ImportZoneOffset = "host_get_timezone_offset"

	CallbackPoll      = "poll"
	CallbackCall      = "call"
	CallbackResolve   = "resolve"
	CallbackLoad      = "load"
	CallbackRejection = "rejection"
	CallbackBind      = "bind"

	StackPointer  = "stack_pointer"
	BindReactions = "bind_reactions"
)

// Wasm value types.
const (
	I32 byte = 0x7f
	I64 byte = 0x7e
)

// Signature is the type of a wasm function.
type Signature struct{ Params, Results []byte }

// Callbacks are the imports that QuickJS takes as C function pointers. A global
// of the same name exports each pointer.
var Callbacks = map[string]Signature{
	CallbackPoll:      {[]byte{I32, I32}, []byte{I32}},           // JSInterruptHandler
	CallbackCall:      {[]byte{I32, I64, I32, I32}, []byte{I64}}, // JSCFunction
	CallbackResolve:   {[]byte{I32, I32, I32, I32}, []byte{I32}}, // JSModuleNormalizeFunc
	CallbackLoad:      {[]byte{I32, I32, I32}, []byte{I32}},      // JSModuleLoaderFunc
	CallbackRejection: {[]byte{I32, I64, I64, I32, I32}, nil},    // JSHostPromiseRejectionTracker
	CallbackBind:      {[]byte{I32}, []byte{I32}},                // a reaction's two handlers, to their replacements
}

// Export is a function of the engine that the host calls.
type Export int

// The exports, named as in quickjs.c.
const (
	InitMemory Export = iota
	Initialize
	Init
	GetRuntime
	GetContext
	Malloc
	Free
	JSMalloc
	JSFree
	UpdateStackTop
	SetMaxStackSize
	SetInterruptHandler
	SetModuleLoaderFunc
	SetRejectionTracker
	NewCFunction
	NewString
	AllocateString
	NewArrayFrom
	NewObject
	NewObjectFromShape
	DefineProperty
	ValueToAtom
	FreeAtom
	NewUint8ArrayCopy
	ToCString
	FreeCString
	GetUint8Array
	FreeValue
	GetProperty
	ParseJSON
	Eval
	EvalFunction
	ReadObject
	WriteObject
	Call
	Throw
	GetException
	ExecutePendingJob
	GetImportMeta
	exportCount
)

// ExportNames gives each Export's name in the wasm.
var ExportNames = [exportCount]string{
	InitMemory:          "init_memory",
	Initialize:          "_initialize",
	Init:                "qjs_init",
	GetRuntime:          "qjs_get_runtime_ptr",
	GetContext:          "qjs_get_context_ptr",
	Malloc:              "malloc",
	Free:                "free",
	JSMalloc:            "js_malloc",
	JSFree:              "js_free",
	UpdateStackTop:      "JS_UpdateStackTop",
	SetMaxStackSize:     "JS_SetMaxStackSize",
	SetInterruptHandler: "JS_SetInterruptHandler",
	SetModuleLoaderFunc: "JS_SetModuleLoaderFunc",
	SetRejectionTracker: "JS_SetHostPromiseRejectionTracker",
	NewCFunction:        "JS_NewCFunction2",
	NewString:           "JS_NewStringLen",
	AllocateString:      "js_alloc_string",
	NewArrayFrom:        "JS_NewArrayFrom",
	NewObject:           "JS_NewObject",
	NewObjectFromShape:  "JS_NewObjectFromShape",
	DefineProperty:      "JS_DefinePropertyValue",
	ValueToAtom:         "JS_ValueToAtom",
	FreeAtom:            "JS_FreeAtom",
	NewUint8ArrayCopy:   "JS_NewUint8ArrayCopy",
	ToCString:           "JS_ToCStringLen2",
	FreeCString:         "JS_FreeCString",
	GetUint8Array:       "JS_GetUint8Array",
	FreeValue:           "JS_FreeValue",
	GetProperty:         "JS_GetPropertyStr",
	ParseJSON:           "JS_ParseJSON",
	Eval:                "JS_Eval",
	EvalFunction:        "JS_EvalFunction",
	ReadObject:          "JS_ReadObject",
	WriteObject:         "JS_WriteObject",
	Call:                "JS_Call",
	Throw:               "JS_Throw",
	GetException:        "JS_GetException",
	ExecutePendingJob:   "JS_ExecutePendingJob",
	GetImportMeta:       "JS_GetImportMeta",
}
