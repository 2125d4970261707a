package quickjs

// Where the engine's structures keep the fields that the host uses, in bytes
// from their start.
const (
	// ReferenceCount lies before an object, a shape or a string.
	ReferenceCount = -4

	RuntimeAtoms = 568 // the address of each atom's string

	ContextPrototypes  = 48  // a value for each class
	ContextRandomState = 280 // of Math.random

	ObjectFlags      = 8
	ObjectClass      = 10
	ObjectShape      = 12
	ObjectProperties = 16 // a value for each of the shape's properties
	DateTime         = 24
	ArrayItems       = 28
	ArrayCount       = 32

	ShapeHashMask  = 16
	ShapeCount     = 24
	ShapePrototype = 36
	// ShapeProperties is moved on by four times the hash mask. Each is its flags, then its atom.
	ShapeProperties = 44

	StringLength = 0 // in code units, with StringIsWide
	StringFlags  = 4
	// StringUnits holds the address of the parent in a slice, and of the units in an indirect string.
	StringUnits = 24
	SliceStart  = 28 // in bytes

	RopeLeft  = 8
	RopeRight = 16
)

// The values of those fields.
const (
	ClassObject = 1
	ClassArray  = 2
	ClassDate   = 10

	ObjectIsFastArray = 1 << 4

	PropertyFlagsShift = 26
	PropertyEnumerable = 1 << 2
	PropertyOrdinary   = 7      // configurable, writable and enumerable
	PropertyComputed   = 3 << 4 // a getter, or another kind with no value in its place

	AtomDeleted = 0
	AtomToJSON  = 153
	AtomIsIndex = 1 << 31

	StringIsWide    = 1 << 31
	MaxStringLength = 1<<30 - 1
	StringKindShift = 28
	StringSlice     = 1
	StringIndirect  = 2
	AtomKindShift   = 30
	AtomString      = 1
)
